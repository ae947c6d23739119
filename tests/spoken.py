"""Videos with synthesised speech at known times."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import av
import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

RATE = 22_050


def load_voice(name="ljspeech"):
    file = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    model, config = (hf_hub_download("rhasspy/piper-voices", file + end) for end in ("", ".json"))
    return PiperVoice.load(model, config)


def say(voice, sentence):
    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)  # The same sound every time.
    return np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence, steady)])


def music(seconds):
    """Plucked chords with overtones, over a drum."""
    random, time = np.random.default_rng(0), np.arange(RATE // 2) / RATE
    bars = [
        sum(
            np.sin(2 * np.pi * 220 * 2 ** (note / 12) * k * time) / k
            for note in chord
            for k in (1, 2, 3)
        )
        * np.exp(-4 * time)
        + random.normal(size=len(time)) * np.exp(-40 * time)
        for chord in random.choice([0, 2, 4, 7, 9, 12, 14], (2 * seconds, 3))
    ]
    return 0.08 * np.concatenate(bars)


def write_with_sound(path, pictures, sounds):
    """Write a picture for each second, and each sound from its time on."""
    track = np.zeros(len(pictures) * RATE, np.float32)
    for seconds, sound in sounds.items():
        track[round(seconds * RATE) :][: len(sound)] += 0.8 * sound
    with av.open(str(path), "w") as out:
        video, audio = out.add_stream("libx264", 1), out.add_stream("aac", RATE, layout="mono")
        video.height, video.width = pictures[0].shape[:2]
        for second, picture in enumerate(pictures):
            out.mux(video.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            frame = av.AudioFrame.from_ndarray(
                track[None, second * RATE :][:, :RATE], "flt", "mono"
            )
            frame.sample_rate, frame.pts = RATE, second * RATE
            out.mux(audio.encode(frame))
        out.mux([*video.encode(None), *audio.encode(None)])
    return path
