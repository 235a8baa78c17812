"""The search for proofs. Floating point steers it; every step is taken by a rule of the kernel."""
