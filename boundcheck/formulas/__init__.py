"""The claim language: grammar, tree, rigorous evaluation and translations."""
