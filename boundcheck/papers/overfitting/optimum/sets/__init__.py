"""The method by sets: a branch-and-bound search over the sets of labelings that are still possible."""
