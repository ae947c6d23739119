"""The paper's extractors, which read many frames a second: I3D, C3D and VGG-16."""
