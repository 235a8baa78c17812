"""Proofs for Coq. Nothing here is trusted: Coq checks all that is written."""
