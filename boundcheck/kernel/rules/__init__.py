"""The rules of proof. Each takes a goal, and returns the goals that together imply it."""
