"""Reading a video's sound, lined up with its picture."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate, chain
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from feature_extractors.video.clock import FIRST_AFTER_JOIN, span_seconds, stamp_seconds
from feature_extractors.video.demuxer import Demuxer
from feature_extractors.video.filters import Filters
from feature_extractors.video.sound_tracks import heard_streams, is_decodable, is_uncompressed

CHANNELS = 2
WARM_UP_SECONDS = 0.5
"""A decoder needs to hear a little before what is asked for."""
SYNC_TOLERANCE_SECONDS = 0.035
"""A stamp that is off by less is rounded or belongs to the next frame, and leaves no click."""
OVERLAP_SECONDS = 0.1
"""At a join, the padding of one recording may lie over the start of the next by this much."""
PATIENCE_SECONDS = 5
"""A track that is this far behind another has paused or ended."""

Samples = NDArray[np.float32]
"""(sample, channel)."""


def read_sound(
    path: Path, origin_seconds: float, start_seconds: float, rate: int, track: int | None = None
) -> Generator[NDArray[np.int16]]:
    """Yield blocks of (sample, channel) in stereo, the first beginning at `start_seconds`.

    They hold all that a person would expect to hear, or else one track. Gaps become silence, so
    that counting samples always gives the picture's time.
    """
    with Demuxer(path) as demuxer:
        every = demuxer.container.streams.audio
        streams = heard_streams(demuxer.container) if track is None else [every[track]]
        if not (streams := list(filter(is_decodable, streams))):
            return
        counts = [stream.channels for stream in streams]
        tracks = [
            _Track(stream, rate, _as_stereo(stream, sum(counts[:number]), sum(counts)), slice(0, 2))
            for number, stream in enumerate(streams)
        ]
        blocks = _mixed(demuxer, tracks, origin_seconds + start_seconds, rate)
        for block in _limited(blocks, rate) if sum(counts) > CHANNELS else blocks:
            yield np.clip(block * 32768, -32768, 32767).astype(np.int16)


def read_channels(
    path: Path, origin_seconds: float, start_seconds: float, rate: int
) -> Generator[Samples]:
    """Yield blocks as `read_sound` does, with every channel of every decodable track as it is."""
    with Demuxer(path) as demuxer:
        streams = list(filter(is_decodable, demuxer.container.streams.audio))
        tracks = [
            _Track(
                s, rate, [f"aformat=channel_layouts={s.layout.name}"], slice(end - s.channels, end)
            )
            for s, end in zip(streams, accumulate(s.channels for s in streams), strict=True)
        ]
        yield from _mixed(demuxer, tracks, origin_seconds + start_seconds, rate) if tracks else ()


def _as_stereo(stream: av.AudioStream, before: int, total: int) -> list[str]:
    """Return the filters that place a track, which follows so many of all the mixed channels.

    Surround sound is mixed down by its labels. Other channels go left and right in turn, and an odd
    one out goes to both.
    """
    is_labelled = "channels" not in stream.layout.name and "ambisonic" not in stream.layout.name
    if stream.channels == CHANNELS or total == 1 or (is_labelled and stream.channels > CHANNELS):
        # A recorder's channels often carry labels that mean nothing, so then none is dropped.
        low = f":lfe_mix_level={int(is_uncompressed(stream))}"
        return [f"aresample=out_chlayout=stereo{low}"]
    sides: tuple[list[str], list[str]] = ([], [])
    for channel in range(stream.channels):
        place = before + channel
        for side in (0, 1) if place == total - 1 and total % 2 else (place % 2,):
            sides[side].append(f"c{channel}")
    left, right = ("+".join(own) or "0*c0" for own in sides)
    return [f"pan=stereo|c0={left}|c1={right}"]


class _Track:
    """One stream's decoder, which knows where its next sample belongs."""

    def __init__(
        self, stream: av.AudioStream, rate: int, steps: Sequence[str], columns: slice
    ) -> None:
        self.index, self.columns, self._rate = stream.index, columns, rate
        self._steps = [
            "aformat=sample_fmts=flt",
            *steps,
            f"aformat=sample_fmts=flt:sample_rates={rate}",
        ]
        self._filters: dict[tuple[str, str, int], Filters] = {}  # Broadcasts change their format.
        self._next_seconds = -math.inf
        self._place = 0

    def decode(self, packet: av.Packet, start_seconds: float) -> Iterator[tuple[int, Samples]]:
        """Yield blocks, each with its place in samples after the start."""
        if packet.opaque == FIRST_AFTER_JOIN:
            self._next_seconds = -math.inf
        with suppress(av.FFmpegError):
            for number, frame in enumerate(packet.decode()):
                assert isinstance(frame, av.AudioFrame)
                # Only a packet's first frame has a stamp, and in WMA only the packet itself has.
                stamps = () if number else (frame.time, stamp_seconds(packet))
                follows = self._next_seconds if self._next_seconds > -math.inf else start_seconds
                seconds = next((each for each in stamps if each is not None), follows)
                if abs(seconds - self._next_seconds) > SYNC_TOLERANCE_SECONDS:
                    self._next_seconds = seconds
                    self._place = round((seconds - start_seconds) * self._rate)
                self._next_seconds += frame.samples / frame.rate
                kind, frame.pts = (frame.format.name, frame.layout.name, frame.rate), None
                if kind not in self._filters:
                    self._filters[kind] = Filters(frame, *self._steps)
                for block in map(_samples, self._filters[kind].run(frame)):
                    yield self._place, block
                    self._place += len(block)


def _samples(frame: av.AudioFrame) -> Samples:
    channels = frame.layout.nb_channels
    return frame.to_ndarray().reshape(-1, channels).astype(np.float32, copy=False)


def _mixed(
    demuxer: Demuxer, tracks: Sequence[_Track], start_seconds: float, rate: int
) -> Iterator[Samples]:
    """Add the tracks up, each in its columns, and yield what all of them have reached."""
    by_index = {track.index: track for track in tracks}
    reached, given, overlap = dict.fromkeys(by_index, 0), 0, round(OVERLAP_SECONDS * rate)
    mix = np.zeros((0, max(track.columns.stop for track in tracks)), np.float32)

    def give(until: int) -> Iterator[Samples]:
        nonlocal mix, given
        while (count := min(until - given, rate)) > 0:
            mix = _lengthened(mix, count)
            block, mix, given = mix[:count], mix[count:], given + count
            yield block

    for packet in _packets_from(demuxer, list(by_index), start_seconds - WARM_UP_SECONDS):
        track = by_index[packet.stream_index]
        for place, block in track.decode(packet, start_seconds):
            yield from give(place - PATIENCE_SECONDS * rate)
            first = max(place, given, reached[track.index] - overlap)
            if len(block := block[first - place :]):
                end = first + len(block)
                reached[track.index] = max(reached[track.index], end)
                mix = _lengthened(mix, end - given)
                mix[first - given : end - given, track.columns] += block
        yield from give(min(reached.values()) - overlap)
    yield from give(max(reached.values()))


def _lengthened(mix: Samples, length: int) -> Samples:
    if length <= len(mix):
        return mix
    return np.concatenate([mix, np.zeros((length + len(mix), mix.shape[1]), np.float32)])


def _packets_from(demuxer: Demuxer, indices: Sequence[int], seconds: float) -> Iterator[av.Packet]:
    packets = demuxer.packets_from(seconds, indices)
    return (p for p in packets if not (span := span_seconds(p)) or max(span) + 1 >= seconds)


def _limited(blocks: Iterable[Samples], rate: int) -> Iterator[Samples]:
    """Turn down only the peaks that adding channels up has made too loud."""
    limiter, given = None, 0
    for block in chain(blocks, [None]):
        frame = None
        if block is not None:
            frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "flt", "stereo")
            frame.rate, frame.pts, frame.time_base = rate, given, Fraction(1, rate)
            given += len(block)
            limiter = limiter or Filters(frame, "alimiter=level=0:latency=1", "aformat=flt")
        yield from map(_samples, limiter.run(frame) if limiter else ())
