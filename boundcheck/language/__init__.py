"""Claims as text and as trees: the grammar, its readers and its writers."""
