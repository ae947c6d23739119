"""OpenTimelineIO."""

import os
from fractions import Fraction
from pathlib import Path

from ranet.export.timeline import Timeline, label_of, plain

TRACK_KINDS = {1: "Mono", 2: "Stereo", 6: "5.1"}
RESOLVE = "Resolve_OTIO"
"""The format itself says nothing of channels or links, so those are in Resolve's metadata."""


def write(timeline: Timeline) -> str:
    """Ranges include the source timecode. Lengths are whole frames of the timeline."""
    from opentimelineio import core, opentime, schema

    def time(frames: int, rate: Fraction) -> opentime.RationalTime:
        return opentime.RationalTime(frames, float(rate))

    rate, video = timeline.smpte.rate, schema.Track("Video", kind="Video")
    audio = {
        lane: schema.Track(
            f"Audio {number}",
            kind="Audio",
            metadata={RESOLVE: {"Audio Type": TRACK_KINDS[lane[0]]}},
        )
        for number, lane in enumerate(timeline.lanes(TRACK_KINDS), start=1)
    }
    for number, cut in enumerate(timeline.cuts, start=1):
        media, own, sounds = cut.media, cut.media.smpte.rate, cut.media.sounds(TRACK_KINDS)
        start, length = (
            time(media.first_count + cut.frames(own).start, own),
            time(cut.length(rate), rate),
        )
        whole = opentime.TimeRange(time(media.first_count, own), time(media.frames(own), own))
        clip = schema.Clip(
            os.fsencode(media.name).decode(errors="replace"),
            schema.ExternalReference(_address(media.path), whole),
            opentime.TimeRange(start, length),
            {RESOLVE: {"Link Group ID": number}},
        )
        if reel := plain(media.info.camera.reel):
            clip.metadata["cmx_3600"] = {"reel": reel}
        for lane, track in audio.items():
            if sound := sounds.get(lane):
                track.append(copy := clip.clone())
                copy.enabled = sound.is_on
                copy.metadata[RESOLVE]["Channels"] = [
                    {"Source Channel ID": channel, "Source Track ID": sound.stream_index}
                    for channel in sound.channels
                ]
            else:
                track.append(schema.Gap(duration=length))
        clip.markers.append(schema.Marker(label_of(cut.moment), opentime.TimeRange(start)))
        video.append(clip)
    whole_timeline = schema.Timeline(timeline.name, [video, *audio.values()], time(0, rate))
    return str(core.serialize_json_to_string(whole_timeline))


def _address(path: Path) -> str:
    """Resolve fails on file URLs, so only a path that is not UTF-8 becomes one."""
    text = str(path)
    return text if text.encode(errors="replace").decode() == text else path.as_uri()
