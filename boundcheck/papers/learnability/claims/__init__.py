"""Claims about hypothesis classes: their functions, evidence and search."""
