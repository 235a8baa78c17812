"""Probability laws, and the expectations over them."""
