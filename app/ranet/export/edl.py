"""CMX 3600 edit decision lists."""

from ranet.export.timeline import Timeline, label_of, plain
from ranet.timecode import Smpte
from ranet_core import RanetError

MAX_EVENTS = 999


def _mode(smpte: Smpte) -> str:
    return f"FCM: {'DROP FRAME' if smpte.drop_frame else 'NON-DROP FRAME'}"


def write(timeline: Timeline) -> str:
    """Every reel is AX, so that editors match by clip name and not by 8 letters of it."""
    if len({media.smpte.rate for media in timeline.sources}) > 1:
        raise RanetError(
            "An EDL has one frame rate, and these videos differ. Export .xml or .otio."
        )
    if len(timeline.cuts) > MAX_EVENTS:
        raise RanetError(f"An EDL holds at most {MAX_EVENTS} moments. Export .xml or .otio.")
    record = current = timeline.smpte
    lines = [f"TITLE: {timeline.name}", _mode(record), ""]
    for number, (cut, source, place) in enumerate(timeline.placed(), start=1):
        own = Smpte(record.rate, cut.media.smpte.drop_frame)
        if own != current:
            lines.append(_mode(current := own))
        first = round(cut.media.first_count * record.base / cut.media.smpte.base)
        times = [own.label(first + source.start), own.label(first + source.stop)]
        times += [record.label(place.start), record.label(place.stop)]
        tracks = "B" if cut.media.info.sound_tracks else "V"
        lines.append(f"{number:03}  AX       {tracks}     C        {' '.join(times)}")
        lines.append(f"* FROM CLIP NAME: {plain(cut.media.path.name)}")
        lines += [f"* LOC: {times[2]} GREEN   {label_of(cut.moment)}".rstrip(), ""]
    return "\r\n".join(lines)
