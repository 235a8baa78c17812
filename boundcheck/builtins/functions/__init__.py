"""One record for each function."""
