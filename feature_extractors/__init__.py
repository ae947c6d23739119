"""Video in, snippet features out: decoding, extractors, text encoders and their weights."""
