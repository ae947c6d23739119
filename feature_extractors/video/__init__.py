"""Decoding with PyAV. Imports no torch, so the window uses it too.

Every time is in seconds since the first frame shown.
"""

from feature_extractors.video.frame import Frame, Picture
from feature_extractors.video.info import VideoInfo
from feature_extractors.video.reader import VideoReader
from feature_extractors.video.sampling import SampleGrid, sample_frames

__all__ = ["Frame", "Picture", "SampleGrid", "VideoInfo", "VideoReader", "sample_frames"]
