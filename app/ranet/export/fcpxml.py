"""FCPXML 1.8, for Final Cut Pro."""

from fractions import Fraction
from xml.etree import ElementTree as xml

from ranet.export.fcp7 import document
from ranet.export.timeline import Media, Timeline, label_of, plain
from ranet.timecode import Smpte


def _time(frames: int, rate: Fraction) -> str:
    """Times are fractions of a second on the frame grid, never decimals."""
    return f"{frames * rate.denominator}/{rate.numerator}s"


def _display(smpte: Smpte) -> str:
    return "DF" if smpte.drop_frame else "NDF"


def _format(resources: xml.Element, media: Media, rate: Fraction) -> str:
    key, info = f"r{len(resources) + 1}", media.info
    size = {"width": str(info.width_pixels), "height": str(info.height_pixels)}
    xml.SubElement(resources, "format", size, id=key, frameDuration=_time(1, rate))
    return key


def _asset(resources: xml.Element, media: Media) -> xml.Element:
    rate, sound = media.smpte.rate, media.info.sound_tracks
    own_format = _format(resources, media, rate)
    return xml.SubElement(
        resources,
        "asset",
        {"hasAudio": "1", "audioSources": "1", "audioChannels": str(sound[0].channels)}
        if sound
        else {},
        id=f"r{len(resources) + 1}",
        name=plain(media.path.stem),
        src=media.path.as_uri(),
        start=_time(media.first_count, rate),
        duration=_time(media.frames(rate), rate),
        format=own_format,
        hasVideo="1",
    )


def write(timeline: Timeline) -> str:
    rate, root = timeline.smpte.rate, xml.Element("fcpxml", version="1.8")
    resources = xml.SubElement(root, "resources")
    event = xml.SubElement(xml.SubElement(root, "library"), "event", name=timeline.name)
    sequence = xml.SubElement(
        xml.SubElement(event, "project", name=timeline.name),
        "sequence",
        format=_format(resources, timeline.sources[0], rate),
        tcStart="0s",
        tcFormat=_display(timeline.smpte),
    )
    assets = {media: _asset(resources, media) for media in timeline.sources}
    spine, at = xml.SubElement(sequence, "spine"), 0
    for cut in timeline.cuts:
        # The start is on the source's grid and the length on the timeline's, so round that down.
        own, asset = cut.media.smpte, assets[cut.media].attrib
        source = cut.frames(own.rate)
        start = _time(cut.media.first_count + source.start, own.rate)
        length = max(1, int(len(source) * rate / own.rate))
        clip = xml.SubElement(
            spine,
            "asset-clip",
            ref=asset["id"],
            name=asset["name"],
            format=asset["format"],
            offset=_time(at, rate),
            start=start,
            duration=_time(length, rate),
            tcFormat=_display(own),
        )
        marker = {"start": start, "duration": _time(1, own.rate), "value": label_of(cut.moment)}
        xml.SubElement(clip, "marker", marker)
        at += length
    sequence.set("duration", _time(at, rate))
    return document(root)
