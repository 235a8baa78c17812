"""Normal forms, what is known on a region, and rigorous evaluation."""
