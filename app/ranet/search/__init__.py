"""Answering a request: its scope, the picture's scores, spoken hits, and their fusion."""
