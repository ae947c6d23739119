"""Reading a video's frames with their true times, from the start or from any point."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Self, cast

import av

from feature_extractors.video import colour, probing
from feature_extractors.video.clock import span_seconds, stamp_seconds
from feature_extractors.video.container import cannot_open, check_length
from feature_extractors.video.cut_short import is_cut_short
from feature_extractors.video.deinterlacing import deinterlaced
from feature_extractors.video.demuxer import Demuxer
from feature_extractors.video.filters import FrameFilter
from feature_extractors.video.frame import Frame, has_mirror
from feature_extractors.video.info import VideoInfo
from feature_extractors.video.sampling import TIME_TOLERANCE_SECONDS, SampleGrid, mark_sampled

DECODER_THREADS = min(8, os.cpu_count() or 1)
# These decoders can be told, packet by packet, to skip a frame that no other frame refers to.
SKIPPING_CODECS = {"h264", "hevc", "mpeg2video"}
ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
"""FFmpeg's own decoders pass over a WebM file's alpha."""
ORDER_PACKETS = 16
RESET_SECONDS = 1.0


class VideoReader:
    """An open video. Use one reader on one thread at a time, and one iterator at a time."""

    may_use_keyframes = True
    """Whether a keyframe from another reader may stand for the frames near it."""

    def __init__(self, path: Path, threads: int = DECODER_THREADS) -> None:
        self.path, self._threads = path.absolute(), threads
        self.end_seconds = 0.0
        """The end of the latest frame decoded: after the last frame, the true duration."""
        self.damaged_packets = 0
        self.deinterlaces = True
        self.is_in_decode_order = False
        """Its stamps say when each frame is decoded, and not when it is shown."""
        self._first_stamp_seconds = self._origin_seconds = 0.0
        self._decoder_options: dict[str, str] = {}
        self._is_mirrored = self._has_alpha = self._has_ended = False
        self._demuxer = Demuxer(self.path)
        try:
            self._set_up_decoder()
            self.info = self._probe()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._demuxer.close()

    @property
    def can_seek(self) -> bool:
        """False where no time can be found without decoding all that comes before it."""
        return self._demuxer.can_seek

    @property
    def is_damaged(self) -> bool:
        """Whether anything has been passed over so far."""
        return bool(self.damaged_packets or self._demuxer.is_damaged)

    @property
    def is_cut_short(self) -> bool:
        """Whether the frames have run out before the file says that they should."""
        return self._has_ended and self._ends_early

    def decode_for_small_pictures(self) -> None:
        """From now on, leave out smoothing that shrinking an HD picture would undo anyway."""
        self.deinterlaces = False
        if (
            self.info.codec == "h264"
            and min(self.info.width_pixels, self.info.height_pixels) >= 720
        ):
            self._decoder_options = {"skip_loop_filter": "bidir"}
            self._rewind()

    def frames(self, start_seconds: float = 0, only: SampleGrid | None = None) -> Iterator[Frame]:
        """Yield frames in order, beginning with the one on screen at `start_seconds`.

        With `only`, frames that the grid does not sample may be left out, which saves decoding.
        """
        decoded = self._seek(start_seconds, only if self._can_skip and self.can_seek else None)
        frames = (
            frame if following else self._held_to_the_end(frame)
            for frame, following in pairwise(chain(decoded, [None]))
            if frame
            and (not following or following.time_seconds > start_seconds + TIME_TOLERANCE_SECONDS)
        )
        for frame in deinterlaced(frames) if self.deinterlaces else frames:
            self.end_seconds = frame.time_seconds + frame.duration_seconds
            yield frame

    def frame_at(self, seconds: float) -> Frame:
        """Return the frame on screen at a time; past the end, the last frame."""
        for frame in self.frames(seconds, SampleGrid(1e9, seconds)):
            return frame
        raise cannot_open(self.path, "none of its frames can be decoded.")

    def keyframe_before(self, seconds: float) -> Frame:
        """Return a frame at or before a time that is quick to decode."""
        return next(self._seek(seconds, None), None) or self.frame_at(0)

    def measure_duration(self) -> float:
        """Return the true duration, by decoding the last frames."""
        for _ in self.frames(self.info.duration_seconds):
            pass
        return self.end_seconds

    def stored_duration(self) -> float:
        """Return the duration by the last packets' stamps, which is far quicker than decoding."""
        origin = self._origin_seconds
        with Demuxer(self.path) as own:
            packets = own.packets_from(origin + self.info.duration_seconds, [own.picture.index])
            spans = [span_seconds(packet) for packet in packets if not packet.is_discard]
            start, end = max(filter(None, spans), default=(0, 0))
            if start == end or None in spans or is_cut_short(own):
                return self.measure_duration()
            return probing.with_sound(end - origin, own.end_seconds - origin)

    @cached_property
    def _ends_early(self) -> bool:
        return is_cut_short(self._demuxer)

    @cached_property
    def _frame_rate(self) -> Fraction:
        return probing.frame_rate(self._demuxer)

    def _set_up_decoder(self) -> None:
        stream = self._demuxer.picture
        self._decoder = stream.codec_context
        if probing.has_alpha_beside(stream) and stream.name in ALPHA_DECODERS:
            self._decoder = cast(
                av.VideoCodecContext, av.Codec(ALPHA_DECODERS[stream.name or ""]).create()
            )
        self._decoder.thread_type = "AUTO"
        self._decoder.thread_count = self._threads
        self._decoder.options = dict(self._decoder_options)

    def _probe(self) -> VideoInfo:
        packets = self._packets()
        head = list(islice(packets, ORDER_PACKETS if self._decoder.has_b_frames else 1))
        decoded = self._decoded(None, chain(head, packets))
        if (coded := next(decoded, None)) is None:
            raise cannot_open(self.path, "none of its frames can be decoded.")
        self.is_in_decode_order = probing.is_in_decode_order(
            self._demuxer, head, chain([coded], decoded)
        )
        self._is_mirrored, self._has_alpha = (
            has_mirror(coded),
            probing.has_alpha(coded, self._demuxer),
        )
        self._crop, self._cropping = probing.crop(self._demuxer, coded), FrameFilter()
        first = next(self._timed([coded]))
        self._first_stamp_seconds = self._origin_seconds = first.time_seconds
        if self.is_in_decode_order and coded.pts is not None:  # It left the decoder a little late.
            self._origin_seconds = coded.pts * float(self._demuxer.picture.time_base or 0)
        info = probing.describe(
            self._demuxer, first, self._origin_seconds, self._frame_rate, self.is_in_decode_order
        )
        # Skipping upsets times that are in decode order, and could drop one field of a frame.
        self._can_skip = info.codec in SKIPPING_CODECS and not (
            self.is_in_decode_order or coded.interlaced_frame
        )
        return info

    def _rewind(self) -> None:
        self._demuxer.rewind()
        self._set_up_decoder()

    def _seek(self, seconds: float, only: SampleGrid | None) -> Iterator[Frame]:
        """Return the frames from a keyframe at or before `seconds`.

        A seek can land late, so look at what it gives and go further back until it is early enough.
        """
        margin = 0.0
        while seconds > margin and self._jump(seconds - margin):
            packets = self._packets()
            if self._demuxer.is_broadcast:  # It has no index, so a seek lands on any frame.
                packets = _from_keyframe(packets, seconds + self._origin_seconds)
            frames = self._timed(self._decoded(only, packets))
            for frame in frames:
                if (
                    frame.time_seconds > seconds + TIME_TOLERANCE_SECONDS
                    or self._stamp(frame.coded) is None
                ):
                    break
                if frame.coded.key_frame:
                    return chain([frame], frames)
            margin = 2 * margin + 1
        self._rewind()
        return self._timed(self._decoded(only, self._packets()))

    def _jump(self, seconds: float) -> bool:
        self._decoder.flush_buffers()
        return self._demuxer.seek(seconds + self._origin_seconds)

    def _packets(self) -> Iterator[av.Packet]:
        return self._demuxer.packets(self._demuxer.picture.index)

    def _decoded(
        self, only: SampleGrid | None, packets: Iterator[av.Packet]
    ) -> Iterator[av.VideoFrame]:
        """Decode, passing over damaged packets."""
        decoder = self._decoder
        marked = (
            mark_sampled(packets, only, self._origin_seconds)
            if only
            else ((packet, True) for packet in packets)
        )
        for packet, needed in chain(marked, [(None, True)]):  # None drains the decoder.
            decoder.skip_frame = "DEFAULT" if needed else "NONREF"
            try:
                yield from decoder.decode(packet)
            except av.FFmpegError:
                self.damaged_packets += 1

    def _stamp(self, coded: av.VideoFrame) -> int | None:
        return coded.dts if self.is_in_decode_order else coded.pts

    def _timed(self, decoded: Iterable[av.VideoFrame]) -> Iterator[Frame]:
        """Give each frame a time that never runs backwards, and settle its colours."""
        stream = self._demuxer.picture
        tick, aspect = float(stream.time_base or 0), float(stream.sample_aspect_ratio or 1)
        usual_duration = float(1 / self._frame_rate)
        shift, previous = -self._first_stamp_seconds, None
        for coded in decoded:
            stamp = self._stamp(coded)
            expected = previous.time_seconds + previous.duration_seconds if previous else 0.0
            seconds = expected if stamp is None else stamp * tick + shift
            if previous and seconds < previous.time_seconds - RESET_SECONDS:
                shift, seconds = shift + expected - seconds, expected
            elif previous and seconds < previous.time_seconds + TIME_TOLERANCE_SECONDS:
                seconds = (previous.time_seconds + expected) / 2  # Later stamps will catch up.
            check_length(self.path, seconds if previous else 0)
            colour.settle_tags(coded)
            if self._crop:
                coded = self._cropping.apply(coded, self._crop)
            duration = coded.duration * tick or usual_duration
            previous = Frame(seconds, duration, coded, aspect, self._is_mirrored, self._has_alpha)
            yield previous

    def _held_to_the_end(self, last: Frame) -> Frame:
        """The last frame stays on screen for as long as the sound goes on."""
        self._has_ended = True
        own_end = last.time_seconds + last.duration_seconds
        end = probing.with_sound(own_end, self._demuxer.end_seconds - self._origin_seconds)
        check_length(self.path, end)
        return last if end == own_end else replace(last, duration_seconds=end - last.time_seconds)


def _from_keyframe(packets: Iterator[av.Packet], seconds: float) -> Iterator[av.Packet]:
    """Return the packets from the last keyframe at or before a time, or none if it has gone by."""
    run: list[av.Packet] = []
    for packet in packets:
        span = span_seconds(packet)
        if packet.is_keyframe and span and span[0] <= seconds + TIME_TOLERANCE_SECONDS:
            run = [packet]
        elif run:
            run.append(packet)
        if (stamp_seconds(packet) or 0) > seconds:
            break
    return chain(run, packets if run else ())


def read_info(path: Path) -> VideoInfo:
    with VideoReader(path, threads=1) as video:
        return video.info
