"""Make the sample video from the public-domain photographs that scikit-image ships."""

from collections.abc import Iterator

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from skimage import color, data

from ranet_resources import SAMPLE_VIDEO

WIDTH, HEIGHT, FRAME_RATE, SOUND_RATE = 640, 360, 24, 24_000
# The photograph, its seconds on screen, the height of its subject (0 is the top), a note in hertz.
SHOTS = (
    (data.hubble_deep_field, 4, 0.5, 220.0),
    (data.rocket, 6, 0.9, 261.6),
    (data.astronaut, 5, 0.05, 293.7),
    (data.brick, 3, 0.5, 329.6),
    (data.cat, 6, 0.5, 392.0),
    (data.coins, 4, 0.5, 329.6),
    (data.coffee, 5, 0.3, 293.7),
    (data.camera, 5, 0.2, 220.0),
)


def slow_zoom(photo: NDArray[np.uint8], seconds: int, focus: float) -> Iterator[av.VideoFrame]:
    rgb = photo if photo.ndim == 3 else color.gray2rgb(photo)
    height, width = rgb.shape[:2]
    for zoom in np.linspace(1.02, 1.2, seconds * FRAME_RATE):
        scale = zoom * WIDTH / width
        left, top = (width * scale - WIDTH) / 2, (height * scale - HEIGHT) * focus
        warp = np.array([[scale, 0, -left], [0, scale, -top]])
        picture = cv2.warpAffine(rgb, warp, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
        yield av.VideoFrame.from_ndarray(picture, format="rgb24")


def chime(seconds: int, hertz: float) -> NDArray[np.float64]:
    time = np.arange(seconds * SOUND_RATE) / SOUND_RATE
    return 0.1 * np.sin(2 * np.pi * hertz * time) * np.exp(-1.5 * time) * np.minimum(time * 50, 1)


def main() -> None:
    with av.open(SAMPLE_VIDEO, "w", options={"movflags": "faststart"}) as out:
        video = out.add_stream("libx264", rate=FRAME_RATE, options={"crf": "29", "preset": "slow"})
        video.width, video.height = WIDTH, HEIGHT
        audio = out.add_stream("aac", rate=SOUND_RATE, layout="mono", bit_rate=16_000)
        for photo, seconds, focus, _ in SHOTS:
            for frame in slow_zoom(photo(), seconds, focus):
                out.mux(video.encode(frame))
        wave = np.concatenate([chime(seconds, hertz) for _, seconds, _, hertz in SHOTS])
        sound = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "fltp", "mono")
        sound.sample_rate, sound.pts = SOUND_RATE, 0
        out.mux([*audio.encode(sound), *audio.encode(None), *video.encode(None)])


if __name__ == "__main__":
    main()
