"""Dimensions of finite multiclass classes, with and without an adversary."""
