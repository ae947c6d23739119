"""Playing video: through Qt where it can be trusted, and through our own decoder elsewhere."""
