"""Final Cut Pro 7 XML, which Premiere and Resolve import."""

import re
from pathlib import Path
from xml.etree import ElementTree as xml

from ranet.export.timeline import Media, Timeline, label_of, plain
from ranet.timecode import Smpte


def _add(parent: xml.Element, tag: str, **children: object) -> xml.Element:
    element = xml.SubElement(parent, tag)
    for name, value in children.items():
        xml.SubElement(element, name.rstrip("_")).text = str(value)
    return element


def _rate(parent: xml.Element, smpte: Smpte) -> None:
    _add(parent, "rate", timebase=smpte.base, ntsc=str(smpte.rate.denominator == 1001).upper())


def _timecode(parent: xml.Element, smpte: Smpte, count: int) -> None:
    display = "DF" if smpte.drop_frame else "NDF"
    _rate(
        _add(parent, "timecode", string=smpte.label(count), frame=count, displayformat=display),
        smpte,
    )


def _picture(parent: xml.Element, media: Media, smpte: Smpte) -> None:
    width, height = media.info.width_pixels, media.info.height_pixels
    _rate(_add(parent, "samplecharacteristics", width=width, height=height), smpte)


def _address(path: Path) -> str:
    """Premiere wants `localhost`, and a drive's colon escaped."""
    return re.sub(r"^file:///(\w):", r"file:///\1%3a", path.as_uri()).replace(
        ":///", "://localhost/", 1
    )


def _describe(file: xml.Element, media: Media, fallback: Smpte) -> None:
    own = media.smpte if media.smpte.rate.denominator in {1, 1001} else fallback
    xml.SubElement(file, "name").text = plain(media.path.name)
    xml.SubElement(file, "pathurl").text = _address(media.path)
    xml.SubElement(file, "duration").text = str(media.frames(own.rate))
    _rate(file, own)
    _timecode(file, own, round(media.first_count * own.base / media.smpte.base))
    streams = _add(file, "media")
    _picture(_add(streams, "video"), media, own)
    if media.info.sound_tracks:
        _add(streams, "audio", channelcount=media.info.sound_tracks[0].channels)


def write(timeline: Timeline) -> str:
    """`in` and `out` are at the sequence's rate and leave out the source timecode."""
    smpte, placed, root = timeline.smpte, timeline.placed(), xml.Element("xmeml", version="4")
    sequence = _add(root, "sequence", name=timeline.name, duration=placed[-1][2].stop)
    _rate(sequence, smpte)
    _timecode(sequence, smpte, 0)
    streams = _add(sequence, "media")
    video, audio = _add(streams, "video"), _add(streams, "audio")
    _picture(_add(video, "format"), timeline.sources[0], smpte)
    tracks = {"video": _add(video, "track"), "audio": _add(audio, "track")}
    files: dict[Media, str] = {}
    for number, (cut, source, place) in enumerate(placed, start=1):
        kinds = list(tracks) if cut.media.info.sound_tracks else ["video"]
        for kind in kinds:
            clip = _add(
                tracks[kind],
                "clipitem",
                name=plain(cut.media.path.name),
                duration=cut.media.frames(smpte.rate),
                start=place.start,
                end=place.stop,
                in_=source.start,
                out=source.stop,
            )
            clip.set("id", f"{kind}-{number}")
            _rate(clip, smpte)
            is_new = cut.media not in files
            file = xml.SubElement(clip, "file", id=files.setdefault(cut.media, f"file-{number}"))
            if is_new:
                _describe(file, cut.media, smpte)
            _add(clip, "sourcetrack", mediatype=kind, trackindex=1)
            for linked in kinds:
                _add(clip, "link", linkclipref=f"{linked}-{number}", mediatype=linked)
            if kind == "video":
                _add(
                    clip, "marker", name=label_of(cut.moment), comment="", in_=source.start, out=-1
                )
    return document(root)


def document(root: xml.Element) -> str:
    xml.indent(root)
    body = xml.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE {root.tag}>\n{body}\n'
