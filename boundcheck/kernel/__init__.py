"""Certificates, and the checker that alone issues verdicts."""
