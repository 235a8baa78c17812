"""Rationals, enclosures and probability laws. The true value always lies in what is returned."""
