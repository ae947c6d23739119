"""Transcribing with Whisper in 8-bit integers, through faster-whisper and CTranslate2."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # The voice detector's runtime reports home otherwise.

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.transcribe import Segment
from faster_whisper.vad import VadOptions, get_speech_timestamps
from filelock import FileLock
from numpy.typing import NDArray

from feature_extractors.speech import REVISION, Line
from feature_extractors.video.sound import read_sound
from feature_extractors.weights import Weights

RATE = 16_000
LISTEN_SECONDS = 60
HEARD_SECONDS = 29
"""Whisper hears up to 30 seconds at a time."""
VOICE = VadOptions(
    min_speech_duration_ms=150,
    max_speech_duration_s=25,
    min_silence_duration_ms=400,
    speech_pad_ms=200,
)
MIN_LOG_PROBABILITY, MAX_COMPRESSION = -1.0, 2.4
"""Past these, Whisper is guessing or repeating itself."""

Sound = NDArray[np.float32]


class Transcriber:
    """Whisper hears only what a voice detector passes, so it invents nothing over music."""

    def __init__(self, weights: Weights, cache_folder: Path) -> None:
        folder = _converted(weights, cache_folder)
        threads = min(8, os.cpu_count() or 1)
        self._model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=threads)

    def transcribe(
        self, path: Path, origin_seconds: float, start_seconds: float = 0
    ) -> Iterator[tuple[list[Line], float]]:
        """Yield some lines at a time, each with the time from which to resume."""
        blocks = read_sound(path, origin_seconds, start_seconds, RATE)
        sound = np.zeros(0, np.float32)
        while True:
            sound = np.concatenate([sound, *_mono(blocks, LISTEN_SECONDS * RATE - len(sound))])
            is_last = len(sound) < LISTEN_SECONDS * RATE
            voiced = get_speech_timestamps(sound, VOICE) if len(sound) else []
            if is_last and not voiced:
                return
            # Take whole utterances, and only once all that could fit with them has been heard.
            first = after = voiced[0]["start"] if voiced else len(sound) - RATE
            limit, lines = first + HEARD_SECONDS * RATE, []
            if is_last or limit + RATE <= len(sound):
                after = max((v["end"] for v in voiced if v["end"] <= limit), default=limit)
                lines = self._lines(sound[first:after], start_seconds + first / RATE)
            sound, start_seconds = sound[after:], start_seconds + after / RATE
            yield lines, start_seconds

    def _lines(self, sound: Sound, start_seconds: float) -> list[Line]:
        segments, _ = self._model.transcribe(
            sound,
            language="en",  # With `multilingual`, this only saves a pass to detect it first.
            multilingual=True,
            beam_size=1,
            temperature=0,
            condition_on_previous_text=False,
            word_timestamps=True,
        )
        return [_line(segment, start_seconds) for segment in segments if _is_sure(segment)]


def _mono(blocks: Iterable[NDArray[np.int16]], samples: int) -> Iterator[Sound]:
    for block in blocks if samples > 0 else ():
        left, right = block.T.astype(np.float32) / 65536
        # A miswired microphone gives two sides that would cancel each other.
        is_inverted = left @ right < -0.45 * (left @ left + right @ right)
        yield left - right if is_inverted else left + right
        if (samples := samples - len(block)) <= 0:
            return


def _is_sure(segment: Segment) -> bool:
    is_likely = segment.avg_logprob >= MIN_LOG_PROBABILITY
    return bool(segment.words and is_likely and segment.compression_ratio <= MAX_COMPRESSION)


def _line(segment: Segment, offset: float) -> Line:
    words = tuple(
        (round(offset + float(w.start), 2), round(offset + float(w.end), 2), w.word)
        for w in segment.words or ()
    )
    return Line(words[0][0], max(words[-1][1], words[0][0] + 0.1), segment.text.strip(), words)


def _converted(weights: Weights, cache_folder: Path) -> Path:
    """Convert the published files to CTranslate2's form, once."""
    folder = cache_folder / f"whisper-base-{REVISION[:8]}-int8"
    cache_folder.mkdir(parents=True, exist_ok=True)
    with FileLock(cache_folder / "whisper.lock"):
        if not all((folder / name).exists() for name in ("model.bin", "tokenizer.json")):
            from ctranslate2.converters import TransformersConverter
            from transformers.utils import logging

            logging.disable_progress_bar()
            source = str(weights.path("model.safetensors").parent)
            with TemporaryDirectory(dir=cache_folder) as temporary:
                made = Path(temporary, "model")
                converter = TransformersConverter(source, copy_files=["tokenizer.json"])
                converter.convert(str(made), quantization="int8")
                shutil.rmtree(folder, ignore_errors=True)
                made.rename(folder)
    return folder
