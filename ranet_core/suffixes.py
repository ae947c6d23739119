"""The endings of video files' names."""

VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for group in (
        "mp4 m4v mov qt 3gp 3g2 mkv webm avi wmv asf flv f4v ogv gif",
        "ts mts m2ts m2t mpg mpeg m2v vob mod tod mxf dv rm rmvb y4m",
    )
    for suffix in group.split()
)
