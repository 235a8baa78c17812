"""Searches for evidence. They only propose; the kernel decides."""
