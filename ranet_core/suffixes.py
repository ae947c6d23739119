"""The endings of video files' names."""


def _suffixes(*groups: str) -> frozenset[str]:
    return frozenset(f".{suffix}" for group in groups for suffix in group.split())


VIDEO_SUFFIXES = _suffixes(
    "mp4 m4v mov qt 3gp 3g2 3gpp mkv mk3d webm avi divx wmv asf flv f4v ogv ogm gif nut amv ismv",
    "ts mts m2ts m2t trp mpg mpeg mpe m2p m1v m2v mpv vob vro evo mod tod wtv dvr-ms rm rmvb",
    "mxf gxf lxf dv dif mj2 y4m",
    "h264 264 avc h265 265 hevc h266 266 vvc h263 vc1 ivf obu av1 mjpeg mjpg dnxhd dnxhr",  # Raw.
    "insv 360 osv lrv lrf dav cine",  # Action, 360, security and high-speed cameras.
)
UNREADABLE_SUFFIXES = _suffixes("braw r3d ari arx crm rmf nev mlv mcraw zraw krw vraw")
"""Cameras' raw formats, for which there is no free decoder in PyAV."""
