"""Reading a video's frames with their true times, from the start or from any point."""

import os
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

import av

from feature_extractors.video.container import (
    CLOCK_RESET_SECONDS,
    cannot_open,
    check_length,
    has_steady_clock,
    main_video_stream,
    open_container,
)
from feature_extractors.video.deinterlacing import deinterlaced
from feature_extractors.video.frame import Frame, has_mirror
from feature_extractors.video.info import StoredPicture, VideoInfo
from feature_extractors.video.sampling import TIME_TOLERANCE_SECONDS, SampleGrid, mark_sampled
from feature_extractors.video.sound import sound_tracks
from feature_extractors.video.tags import read_tags

DECODER_THREADS = min(8, os.cpu_count() or 1)
# These decoders can be told, packet by packet, to skip a frame that no other frame refers to.
SKIPPING_CODECS = {"h264", "hevc", "mpeg2video"}


class VideoReader:
    """An open video. Use one reader on one thread at a time, and one iterator at a time."""

    may_use_keyframes = True
    """Whether a keyframe from another reader may stand for the frames near it."""

    def __init__(self, path: Path, threads: int = DECODER_THREADS) -> None:
        self.path, self._threads = path.absolute(), threads
        self.end_seconds = 0.0
        """The end of the latest frame decoded: after the last frame, the true duration."""
        self.damaged_packets = 0
        self._origin_seconds = 0.0
        self._decoder_options: dict[str, str] = {}
        self._is_mirrored = self._deinterlaces = False
        self._open()
        try:
            self.info = self._probe()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._container.close()

    @cached_property
    def can_seek(self) -> bool:
        """False where the packets' times are not the video's, so everything must be decoded."""
        return self.info.container not in {"mpegts", "mpeg"} or has_steady_clock(self.path)

    def decode_for_small_pictures(self) -> None:
        """From now on, leave out smoothing that shrinking an HD picture would undo anyway."""
        self._deinterlaces = False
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
        frames = self._seek(start_seconds, only if self._can_skip and self.can_seek else None)
        shown = next(frames, None)
        for frame in frames:
            if frame.time_seconds > start_seconds + TIME_TOLERANCE_SECONDS:
                frames = chain([frame], frames)
                break
            shown = frame
        frames = chain([shown] if shown else [], frames)
        for frame in deinterlaced(frames) if self._deinterlaces else frames:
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

    def _open(self) -> None:
        self._container = open_container(self.path)
        try:
            self._stream = main_video_stream(self._container, self.path)
        except BaseException:
            self.close()
            raise
        self._stream.thread_type = "AUTO"
        self._stream.thread_count = self._threads
        self._stream.codec_context.options = dict(self._decoder_options)
        self._is_avi = self._container.format.name == "avi"

    def _probe(self) -> VideoInfo:
        first = next(self._timed(self._decoded(None)), None)
        if first is None:
            raise cannot_open(self.path, "none of its frames can be decoded.")
        self._origin_seconds = first.time_seconds
        self._is_mirrored, self._deinterlaces = (
            has_mirror(first.coded),
            first.coded.interlaced_frame,
        )
        duration_seconds = max(self._stated_duration(), first.duration_seconds)
        check_length(self.path, duration_seconds)
        codec = self._stream.codec_context.codec.canonical_name
        # Skipping upsets AVI's times, and could drop one field of an interlaced frame.
        self._can_skip = codec in SKIPPING_CODECS and not (
            self._is_avi or first.coded.interlaced_frame
        )
        sounds = self._container.streams.audio
        sound_starts = [float((s.start_time or 0) * (s.time_base or 0)) for s in sounds]
        return VideoInfo(
            *first.size,
            stored=StoredPicture(
                first.coded.width,
                first.coded.height,
                Fraction(self._stream.sample_aspect_ratio or 1),
                round(first.coded.rotation / 90) % 4 * 90,
                self._is_mirrored,
                ("lower" if self._stream.codec_context.field_order in {3, 5} else "upper")
                if self._deinterlaces
                else "progressive",
            ),
            duration_seconds=duration_seconds,
            frame_rate=self._frame_rate(),
            origin_seconds=first.time_seconds,
            lead_seconds=max(0, first.time_seconds - min(sound_starts, default=first.time_seconds)),
            container=self._container.format.name,
            codec=codec,
            sound_tracks=sound_tracks(self._container),
            camera=read_tags(self._container, self._stream),
            is_plain=first.size == (first.coded.width, first.coded.height)
            and not (
                first.coded.rotation or self._is_mirrored or self._deinterlaces or first.is_hdr
            )
            and abs((self._stream.average_rate or 0) / self._frame_rate() - 1) < 0.01
            and len(self._container.streams.video) == 1,
        )

    def _frame_rate(self) -> Fraction:
        return Fraction(self._stream.guessed_rate or self._stream.average_rate or 25)

    def _stated_duration(self) -> float:
        stream, container = self._stream, self._container
        tick = float(stream.time_base or 0)
        if stream.duration:
            return stream.duration * tick
        if container.duration:  # Matroska counts it from zero, not from the first frame.
            offset = self._origin_seconds if "matroska" in container.format.name else 0
            return container.duration / av.time_base - offset
        self._rewind()
        ends = ((packet.pts or 0) + (packet.duration or 0) for packet in self._packets())
        return max(ends, default=0) * tick - self._origin_seconds

    def _rewind(self) -> None:
        """Reopen the file: no seek reaches the first frame in every container."""
        self.close()
        self._open()

    def _seek(self, seconds: float, only: SampleGrid | None) -> Iterator[Frame]:
        """Return the frames from a keyframe at or before `seconds`.

        A seek can land late, so look at what it gives and go further back until it is early enough.
        """
        margin = 0.0
        while seconds > margin and self.can_seek and self._jump(seconds - margin):
            frames = self._timed(self._decoded(only))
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
        return self._timed(self._decoded(only))

    def _jump(self, seconds: float) -> bool:
        if not self._stream.time_base:
            return False
        ticks = round((seconds + self._origin_seconds) / self._stream.time_base)
        try:
            self._container.seek(ticks, stream=self._stream)
        except av.FFmpegError:
            return False
        return True

    def _packets(self) -> Iterator[av.Packet]:
        try:
            yield from (packet for packet in self._container.demux(self._stream) if packet.size)
        except OSError as error:  # The drive failed or went away: this is not the video's end.
            raise cannot_open(self.path, f"{error.strerror}.") from error
        except av.FFmpegError:
            self.damaged_packets += 1

    def _decoded(self, only: SampleGrid | None) -> Iterator[av.VideoFrame]:
        """Decode from the current position, passing over damaged packets."""
        decoder, packets = self._stream.codec_context, self._packets()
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
        return coded.dts if self._is_avi else coded.pts  # AVI stores no pts.

    def _timed(self, decoded: Iterator[av.VideoFrame]) -> Iterator[Frame]:
        """Give each frame a time that never runs backwards."""
        tick = float(self._stream.time_base or 0)
        aspect = float(self._stream.sample_aspect_ratio or 1)
        usual_duration = float(1 / self._frame_rate())
        shift, previous = -self._origin_seconds, None
        for coded in decoded:
            stamp = self._stamp(coded)
            expected = previous.time_seconds + previous.duration_seconds if previous else 0.0
            seconds = expected if stamp is None else stamp * tick + shift
            if previous and seconds < previous.time_seconds:
                if previous.time_seconds - seconds < CLOCK_RESET_SECONDS:
                    continue
                shift, seconds = shift + expected - seconds, expected  # Recordings were joined.
            check_length(self.path, seconds if previous else 0)
            duration = coded.duration * tick or usual_duration
            previous = Frame(seconds, duration, coded, aspect, self._is_mirrored)
            yield previous


def read_info(path: Path) -> VideoInfo:
    with VideoReader(path, threads=1) as video:
        return video.info
