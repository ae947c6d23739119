"""Datasets: annotations, predictions, feature files, and batches for the network."""
