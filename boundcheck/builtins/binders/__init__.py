"""The operators that bind a variable."""
