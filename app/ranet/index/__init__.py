"""Keeping up with the disk, and running every step that a video needs to be searched."""
