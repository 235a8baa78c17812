"""Errors, limits, deadlines and worker processes."""
