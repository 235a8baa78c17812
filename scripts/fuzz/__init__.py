"""Random and mutated claims, put to boundcheck and to an evaluator that shares no code with it.

Only `trials` imports boundcheck.
"""
