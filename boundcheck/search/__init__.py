"""Searches for proofs and counterexamples. Nothing here is trusted."""
