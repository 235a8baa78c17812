"""Results as terminal text, JSON, HTML and pictures. Nothing below this layer prints."""
