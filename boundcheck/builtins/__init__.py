"""The vocabulary that every claim has."""
