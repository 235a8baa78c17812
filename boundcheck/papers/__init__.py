"""The papers that come with boundcheck. Each enters the claim language as a plug-in."""
