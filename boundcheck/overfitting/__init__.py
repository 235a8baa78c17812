"""How far adaptive queries can overfit a robust multiclass test set."""
