"""Spoken words: reading them into the index, and searching them."""
