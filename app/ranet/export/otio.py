"""OpenTimelineIO."""

from fractions import Fraction

from ranet.export.timeline import Timeline, label_of, plain


def write(timeline: Timeline) -> str:
    """Ranges include the source timecode. Media are plain paths: Resolve fails on file URLs."""
    from opentimelineio import core, opentime, schema

    def frames(first: int, count: int, rate: Fraction) -> opentime.TimeRange:
        return opentime.TimeRange(*(opentime.RationalTime(n, float(rate)) for n in (first, count)))

    video, audio = (schema.Track(kind, kind=kind) for kind in ("Video", "Audio"))
    for cut in timeline.cuts:
        media, rate = cut.media, cut.media.smpte.rate
        source = cut.frames(rate)
        first = media.first_count + source.start
        whole = frames(media.first_count, media.frames(rate), rate)
        address = str(media.path).encode(errors="replace").decode()
        used = frames(first, len(source), rate)
        clip = schema.Clip(plain(media.path.name), schema.ExternalReference(address, whole), used)
        audio.append(clip.clone() if media.info.sound_tracks else schema.Gap(source_range=used))
        clip.markers.append(schema.Marker(label_of(cut.moment), frames(first, 0, rate)))
        video.append(clip)
    has_sound = any(media.info.sound_tracks for media in timeline.sources)
    start = opentime.RationalTime(0, float(timeline.smpte.rate))
    tracks = [video, audio] if has_sound else [video]
    return str(core.serialize_json_to_string(schema.Timeline(timeline.name, tracks, start)))
