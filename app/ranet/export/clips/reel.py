"""Encoding moments one after another, with sound that cannot drift from the picture."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import chain, repeat

import av
import numpy as np
from av.container import OutputContainer

from ranet.export.clips.fitting import Canvas, Fitter
from ranet.export.clips.spans import TOLERANCE_SECONDS, Shown

TICK = Fraction(1, 120_000)
"""Every standard frame lasts a whole number of these."""
SOUND_RATE = 48_000


class Reel:
    """The streams of a file that is being encoded.

    With `is_even`, frames are repeated or left out to give the rate. If not, they keep their times.
    """

    def __init__(
        self, out: OutputContainer, canvas: Canvas, codec: str, rate: Fraction, is_even: bool
    ) -> None:
        self._out, self._fitter = out, Fitter(canvas)
        self._tick = 1 / rate if is_even else TICK
        self._is_even = is_even
        picture = out.add_stream(codec, rate, time_base=self._tick)
        assert isinstance(picture, av.VideoStream)
        self.picture, encoder = picture, picture.codec_context
        encoder.width, encoder.height = canvas.width_pixels, canvas.height_pixels
        encoder.pix_fmt, encoder.sample_aspect_ratio = canvas.pixel_format, canvas.pixel_aspect
        encoder.colorspace, encoder.color_range = canvas.matrix, 1
        encoder.color_primaries, encoder.color_trc = canvas.primaries, canvas.transfer
        encoder.thread_type = "AUTO"
        self._sounds: list[av.AudioStream] = []
        self._ticks = self._samples = 0
        self._first_dts: int | None = None
        self._durations: dict[int, int] = {}

    def add_sound(self, codec: str, layout: str, bit_rate: int = 0) -> None:
        """Add a track, which takes the next channels of the sound."""
        stream = self._out.add_stream(codec, SOUND_RATE, layout=layout, bit_rate=bit_rate)
        assert isinstance(stream, av.AudioStream)
        self._sounds.append(stream)

    def append(
        self, shown: Iterator[Shown], sound_from: Callable[[float], Iterator[np.ndarray]]
    ) -> Iterator[float]:
        """Encode a moment, yielding the reel's length as it grows."""
        first, first_tick = next(shown), self._ticks
        silence = np.zeros((SOUND_RATE, sum(s.channels for s in self._sounds)), np.float32)
        sound, self._unsent = chain(sound_from(first.start_seconds), repeat(silence)), silence[:0]
        for frame, _, end_seconds in chain([first], shown):
            length = end_seconds - first.start_seconds + self._is_even * TOLERANCE_SECONDS
            until = first_tick + max(1, round(length / self._tick))
            if self._is_even and until <= self._ticks:
                continue
            coded = self._fitter.fit(frame)
            for duration in (
                repeat(1, until - self._ticks) if self._is_even else [until - self._ticks]
            ):
                self._show(coded, max(1, duration))
                self._catch_up(sound)
                yield float(self._ticks * self._tick)

    def finish(self) -> float:
        """Encode what is left, and return the reel's length."""
        packets = self._encoded(None)
        # A track is as long as its decoding times span, and those lag behind a held frame.
        for last in packets[-1:]:
            decoded = (last.dts or 0) - (self._first_dts or 0)
            last.duration = max(last.duration or 0, self._ticks - decoded)
        self._out.mux(packets)
        for stream in self._sounds:
            self._out.mux(stream.encode(None))
        return float(self._ticks * self._tick)

    def _show(self, coded: av.VideoFrame, duration: int) -> None:
        coded.pts, coded.time_base = self._ticks, self._tick
        self._durations[self._ticks] = duration
        self._ticks += duration
        self._out.mux(self._encoded(coded))

    def _encoded(self, coded: av.VideoFrame | None) -> list[av.Packet]:
        packets = self.picture.encode(coded)
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts or 0)
            self._first_dts = packet.dts if self._first_dts is None else self._first_dts
        return packets

    def _catch_up(self, sound: Iterator[np.ndarray]) -> None:
        """Encode sound up to where the picture has reached."""
        reached = round(self._ticks * self._tick * SOUND_RATE)
        while self._sounds and (owed := reached - self._samples) > 0:
            block = self._unsent if len(self._unsent) else next(sound)
            block, self._unsent = block[:owed], block[owed:]
            self._encode_sound(block)
            self._samples += len(block)

    def _encode_sound(self, block: np.ndarray) -> None:
        for stream in self._sounds:
            own, block = block[:, : stream.channels], block[:, stream.channels :]
            frame = av.AudioFrame.from_ndarray(own.reshape(1, -1).copy(), "flt", stream.layout.name)
            frame.sample_rate, frame.pts = SOUND_RATE, self._samples
            self._out.mux(stream.encode(frame))
