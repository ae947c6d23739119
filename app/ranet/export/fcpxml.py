"""FCPXML 1.8, for Final Cut Pro."""

from fractions import Fraction
from pathlib import PurePath
from xml.etree import ElementTree as xml

from feature_extractors.video.info import StoredPicture
from feature_extractors.video.smpte import Smpte
from ranet.export.fcp7 import document
from ranet.export.media import Media
from ranet.export.sequence import RATES
from ranet.export.timeline import Cut, Timeline, label_of, plain, square_picture

REEL_KEY = "com.apple.proapps.studio.reel"


def write(timeline: Timeline) -> str:
    rate, root = timeline.smpte.rate, xml.Element("fcpxml", version="1.8")
    resources = xml.SubElement(root, "resources")
    event = xml.SubElement(xml.SubElement(root, "library"), "event", name=timeline.name)
    sequence = xml.SubElement(
        xml.SubElement(event, "project", name=timeline.name),
        "sequence",
        format=_format(resources, timeline.picture, rate),
        tcStart="0s",
        tcFormat=_display(timeline.smpte),
        audioLayout="stereo",
        audioRate="48k",
    )
    assets = {media: _asset(resources, media) for media in timeline.sources}
    spine, at = xml.SubElement(sequence, "spine"), 0
    for cut in timeline.cuts:
        _clip(spine, cut, assets[cut.media], at, rate)
        at += cut.length(rate)
    sequence.set("duration", _time(at, rate))
    return document(root)


def _clip(spine: xml.Element, cut: Cut, asset: xml.Element, at: int, rate: Fraction) -> None:
    """The start is on the source's grid of frames, and the length on the timeline's."""
    media, own = cut.media, cut.media.smpte
    start = _time(_first_count(media) + cut.frames(own.rate).start, own.rate)
    clip = xml.SubElement(
        spine,
        "asset-clip",
        {"audioRole": "dialogue"} if media.streams else {},
        ref=asset.attrib["id"],
        name=asset.attrib["name"],
        format=asset.attrib["format"],
        offset=_time(at, rate),
        start=start,
        duration=_time(cut.length(rate), rate),
        tcFormat=_display(own),
    )
    if own.rate != rate:  # Or Final Cut would change the speed of a clip whose rate is near.
        named = {"srcFrameRate": f"{float(own.rate):.4g}"} if own.rate in RATES else {}
        xml.SubElement(clip, "conform-rate", named, scaleEnabled="0")
    marker = {"start": start, "duration": _time(1, own.rate), "value": label_of(cut.moment)}
    xml.SubElement(clip, "marker", marker)
    sounds = media.sounds(whole={2, 6}).values()
    for sound in sounds if not all(each.is_on for each in sounds) else ():
        numbers = ", ".join(str(sound.number + n) for n in range(len(sound.channels)))
        xml.SubElement(clip, "audio-channel-source", srcCh=numbers, active=str(int(sound.is_on)))
    if reel := plain(media.info.camera.reel):
        xml.SubElement(xml.SubElement(clip, "metadata"), "md", key=REEL_KEY, value=reel)


def _asset(resources: xml.Element, media: Media) -> xml.Element:
    rate, info = media.smpte.rate, media.info
    is_turned = info.stored.rotation_degrees % 180
    picture = square_picture(info.width_pixels, info.height_pixels) if is_turned else info.stored
    own_format = _format(resources, picture, rate)
    asset = xml.SubElement(
        resources,
        "asset",
        id=f"r{len(resources) + 1}",
        name=PurePath(media.name).stem,
        src=media.path.as_uri(),
        start=_time(_first_count(media), rate),
        duration=_time(media.frames(rate), rate),
        format=own_format,
        hasVideo="1",
    )
    if media.streams:
        asset.attrib.update(
            hasAudio="1",
            audioSources=str(len(info.sound_tracks)),
            audioChannels=str(media.channels),
            audioRate=str(media.streams[0].rate or 48_000),
        )
    return asset


def _format(resources: xml.Element, picture: StoredPicture, rate: Fraction) -> str:
    """Return the id of a format, which is added unless it is there."""
    fields = {"frameDuration": _time(1, rate)}
    fields |= {"width": str(picture.width_pixels), "height": str(picture.height_pixels)}
    if picture.field_order != "progressive":
        fields["fieldOrder"] = f"{picture.field_order} first"
    if (aspect := picture.pixel_aspect) != 1:
        fields |= {"paspH": str(aspect.numerator), "paspV": str(aspect.denominator)}
    for known in resources.iter("format"):
        if known.attrib == {"id": known.get("id"), **fields}:
            return known.attrib["id"]
    xml.SubElement(resources, "format", {"id": (key := f"r{len(resources) + 1}"), **fields})
    return key


def _first_count(media: Media) -> int:
    """Final Cut rejects a clip that counts from a timecode that it cannot see, such as Sony's."""
    return media.first_count if media.info.camera.has_timecode_track else 0


def _time(frames: int, rate: Fraction) -> str:
    """Times are fractions of a second on the frame grid, never decimals."""
    return f"{frames * rate.denominator}/{rate.numerator}s"


def _display(smpte: Smpte) -> str:
    return "DF" if smpte.drop_frame else "NDF"
