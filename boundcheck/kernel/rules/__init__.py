"""The rules of proof. Each takes a goal, and returns the goals that together imply it.

A module lists its rules in `RULES`, and may name their kind of argument in `METHOD`.
"""
