"""Final Cut Pro 7 XML, which Resolve and Premiere import."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree as xml

from feature_extractors.video.info import StoredPicture
from feature_extractors.video.smpte import Smpte
from ranet.export.media import Lane, Media
from ranet.export.timeline import Timeline, label_of, pixel_name, plain, shape_of
from ranet.timecode import camera_timecode

STEREO = {2}
"""The only channels that the format groups. Each still has a track of its own."""
SOUND_RATE = 48_000


def write(timeline: Timeline, for_premiere: bool = False) -> str:
    """`in` and `out` are at the sequence's rate and leave out the source timecode."""
    smpte, placed, root = timeline.smpte, timeline.placed(), xml.Element("xmeml", version="4")
    sequence = _add(root, "sequence", name=timeline.name, duration=placed[-1][2].stop)
    sequence.attrib.update(id="sequence-1", explodedTracks="true")
    _rate(sequence, smpte)
    _timecode(sequence, smpte, 0)
    streams = _add(sequence, "media")
    video, audio = _add(streams, "video"), _add(streams, "audio", numOutputChannels=2)
    codec = _add(_picture(_add(video, "format"), timeline.picture, smpte), "codec")
    maker = _add(codec, "appspecificdata", appname="Final Cut Pro", appmanufacturer="Apple Inc.")
    _add(maker, "data", qtcodec="")  # Both editors write this, even where it names no codec.
    _add(_add(audio, "format"), "samplecharacteristics", depth=16, samplerate=SOUND_RATE)
    outputs = _add(audio, "outputs")
    for side in (1, 2):
        _add(_add(outputs, "group", index=side, numchannels=1, downmix=0), "channel", index=side)
    tracks = [_add(video, "track")]
    places = [(lane, side) for lane in timeline.lanes(STEREO) for side in range(lane[0])]
    tracks += [xml.SubElement(audio, "track", _track_kind(*place)) for place in places]
    files: dict[Media, int] = {}
    for number, (cut, source, place) in enumerate(placed, start=1):
        media, is_new = cut.media, cut.media not in files
        key, clips = files.setdefault(media, len(files) + 1), {}
        for index, channel, is_on, kind in [(0, 1, True, {}), *_channels(media, places)]:
            clips[index] = clip = _add(
                tracks[index],
                "clipitem",
                masterclipid=f"masterclip-{key}",
                name=media.name,
                enabled=_flag(is_on),
                duration=media.frames(smpte.rate),
            )
            clip.attrib.update(id=f"clipitem-{number}-{index}", **kind)
            _rate(clip, smpte)
            _fill(clip, start=place.start, end=place.stop, in_=source.start, out=source.stop)
            file = xml.SubElement(clip, "file", id=f"file-{key}")
            if index:
                _add(clip, "sourcetrack", mediatype="audio", trackindex=channel)
            elif is_new:
                _describe(file, media, smpte, for_premiere)
        _fill(clips[0], alphatype="none", **_pixels(media.info.stored))
        if for_premiere:
            _fit(clips[0], media, timeline.picture)
        _link(clips, tracks)
        _add(clips[0], "marker", name=label_of(cut.moment), comment="", in_=source.start, out=-1)
    for track in tracks:
        _fill(track, enabled="TRUE", locked="FALSE")
    for track, ((width, _), side) in zip(tracks[1:], places, strict=True):
        if width == 2:
            _fill(track, outputchannelindex=side + 1)
    return document(root)


def document(root: xml.Element) -> str:
    """XML cannot hold the bytes of a name that is not UTF-8. The file's address has them."""
    xml.indent(root)
    body = re.sub("[\ud800-\udfff]", "\ufffd", xml.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE {root.tag}>\n{body}\n'


def _track_kind(lane: Lane, side: int) -> dict[str, str]:
    """Premiere joins the two tracks of a stereo pair again by these."""
    return {
        "currentExplodedTrackIndex": str(side),
        "totalExplodedTrackCount": str(lane[0]),
        "premiereTrackType": "Stereo" if lane[0] == 2 else "Mono",
    }


def _channels(
    media: Media, places: list[tuple[Lane, int]]
) -> Iterator[tuple[int, int, bool, dict[str, str]]]:
    """Yield each channel's track and its number in the file, if it is on, and its attributes."""
    sounds = media.sounds(STEREO)
    for index, (lane, side) in enumerate(places, start=1):
        if sound := sounds.get(lane):
            kind = {"premiereChannelType": "stereo" if lane[0] == 2 else "mono"}
            yield index, sound.number + side, sound.is_on, kind


def _link(clips: dict[int, xml.Element], tracks: list[xml.Element]) -> None:
    """Tie together the clips of one cut, each of which is the last on its track so far."""
    for clip in clips.values():
        for index, other in clips.items() if len(clips) > 1 else ():
            link = _add(
                clip,
                "link",
                linkclipref=other.get("id"),
                mediatype="audio" if index else "video",
                trackindex=index or 1,
                clipindex=len(tracks[index]),
            )
            if other.get("premiereChannelType") == "stereo":
                _fill(link, groupindex=(index + 1) // 2)


def _describe(file: xml.Element, media: Media, fallback: Smpte, for_premiere: bool) -> None:
    own = media.smpte if _has_timebase(media.smpte) else fallback
    _fill(file, name=media.name, pathurl=_address(media.path))
    _rate(file, own)
    _fill(file, duration=media.frames(own.rate))
    camera, count = camera_timecode(media.info)
    if not _has_timebase(camera):
        camera, count = own, round(count * own.base / camera.base)
    timecode = _timecode(file, camera, count)
    if reel := plain(media.info.camera.reel):
        _add(timecode, "reel", name=reel)
    streams = _add(file, "media")
    _picture(_add(streams, "video"), media.info.stored, own)
    # Premiere lists a file's streams, and Resolve only counts their channels.
    for stream in media.streams if for_premiere else media.streams[:1]:
        audio = _add(streams, "audio")
        _add(audio, "samplecharacteristics", depth=16, samplerate=stream.rate or SOUND_RATE)
        _fill(audio, channelcount=stream.channels if for_premiere else media.channels)


def _fit(clip: xml.Element, media: Media, frame: StoredPicture) -> None:
    """Turn a clip upright and scale it into the frame. Resolve does both unasked."""
    own = media.info.stored
    # Basic Motion cannot mirror, so a mirrored clip stays so, but it is not left upside down.
    clockwise = own.rotation_degrees - 180 if own.is_mirrored else -own.rotation_degrees
    clockwise = 180 - (180 - clockwise) % 360
    width, height = own.height_pixels * shape_of(own), float(own.height_pixels)
    width, height = (height, width) if clockwise % 180 else (width, height)
    scale = round(100 * frame.height_pixels * min(shape_of(frame) / width, 1 / height), 3)
    if (scale, clockwise) == (100, 0):
        return
    effect = _add(_add(clip, "filter"), "effect", name="Basic Motion", effectid="basic")
    _fill(effect, effectcategory="motion", effecttype="motion", mediatype="video")
    for name, value, least, most in (
        ("Scale", scale, 0, max(1000, scale)),
        ("Rotation", clockwise, -8640, 8640),
    ):
        parameter = _add(effect, "parameter", parameterid=name.lower(), name=name)
        parameter.set("authoringApp", "PremierePro")
        _fill(parameter, valuemin=least, valuemax=f"{most:g}", value=f"{value:g}")


def _picture(parent: xml.Element, picture: StoredPicture, smpte: Smpte) -> xml.Element:
    _rate(element := _add(parent, "samplecharacteristics"), smpte)
    _fill(element, width=picture.width_pixels, height=picture.height_pixels, **_pixels(picture))
    return _fill(element, fielddominance=picture.field_order.replace("progressive", "none"))


def _pixels(picture: StoredPicture) -> dict[str, str]:
    """A shape that the format has no name for is left for the editor to read from the file."""
    name = pixel_name(picture)
    is_wide = name.endswith("601") and shape_of(picture) > 1.5
    return {"anamorphic": _flag(is_wide), "pixelaspectratio": name} if name else {}


def _timecode(parent: xml.Element, smpte: Smpte, count: int) -> xml.Element:
    _rate(element := _add(parent, "timecode"), smpte)
    display = "DF" if smpte.drop_frame else "NDF"
    return _fill(element, string=smpte.label(count), frame=count, displayformat=display)


def _rate(parent: xml.Element, smpte: Smpte) -> None:
    _add(parent, "rate", timebase=smpte.base, ntsc=_flag(smpte.is_ntsc))


def _has_timebase(smpte: Smpte) -> bool:
    return smpte.is_ntsc or smpte.rate == smpte.base


def _address(path: Path) -> str:
    """Premiere wants `localhost`, and a drive's colon escaped."""
    return re.sub(r"^file:///(\w):", r"file:///\1%3a", path.as_uri()).replace(
        ":///", "://localhost/", 1
    )


def _flag(value: bool) -> str:
    return str(value).upper()


def _add(parent: xml.Element, tag: str, **children: object) -> xml.Element:
    return _fill(xml.SubElement(parent, tag), **children)


def _fill(element: xml.Element, **children: object) -> xml.Element:
    for name, value in children.items():
        xml.SubElement(element, name.rstrip("_")).text = str(value)
    return element
