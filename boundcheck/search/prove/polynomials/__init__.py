"""The search for certificates of polynomial steps. Floats propose them, and rationals make them exact."""
