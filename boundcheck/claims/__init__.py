"""Claims, their files and their domains."""
