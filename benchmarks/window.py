"""Measure the window on a long video: its longest stalls, and the time from a click to a picture.

Run it on a display, or through scripts/with_display.sh. VIDEO is repeated, without re-encoding,
until it is two hours long. Its first minutes are really indexed; their features then stand in for
the rest, which would take too long.
"""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import av
import numpy as np
from measuring import repeat
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from ranet import Library, Moment
from ranet.gui.window import MainWindow

SECONDS = 7200
FRAME_MILLISECONDS = 1000 / 60
QUERIES = ("a girl climbs a wall", "a dragon flies", "snowy mountains", "a title on black")


def run_until(is_done: Callable[[], object]) -> list[float]:
    """Run the event loop, and return the milliseconds between the ticks of a fast timer."""
    loop, ticks = QEventLoop(), [time.perf_counter()]
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: (ticks.append(time.perf_counter()), is_done() and loop.quit()))
    timer.start()
    loop.exec()
    return list(1000 * np.diff(ticks))


def after(seconds: float) -> Callable[[], bool]:
    end = time.perf_counter() + seconds
    return lambda: time.perf_counter() > end


def report(activity: str, gaps: list[float]) -> None:
    frames = max(gaps) / FRAME_MILLISECONDS
    print(f"Longest stall while {activity}: {max(gaps):.0f} ms, {frames:.1f} frames")


def bare_seconds(container: av.container.InputContainer, seconds: float) -> float:
    began, stream = time.perf_counter(), container.streams.video[0]
    container.seek(round(seconds / stream.time_base), stream=stream)
    next(f for f in container.decode(stream) if f.time >= seconds - 0.001).to_ndarray(
        format="rgb24"
    )
    return time.perf_counter() - began


def time_clicks(window: MainWindow, video: Path) -> None:
    pictures, ours, bare = [], [], []
    window.player.picture_changed.connect(pictures.append)
    with av.open(video) as container:
        container.streams.video[0].thread_type = "AUTO"
        for seconds in np.random.default_rng(0).integers(SECONDS - 60, size=15).tolist():
            bare.append(bare_seconds(container, seconds))
            pictures.clear()
            began = time.perf_counter()
            window.controller.play(Moment(video, seconds, seconds + 2))
            run_until(lambda: pictures)
            ours.append(time.perf_counter() - began)
            window.player.pause()
            run_until(after(1.5))
    ratios = np.divide(ours, bare)
    print(
        f"Click to picture: {1000 * median(ours):.0f} ms, bare {1000 * median(bare):.0f} ms; "
        f"ratio {median(ratios):.2f} at the median, {max(ratios):.2f} at worst"
    )


def measure(window: MainWindow, video: Path) -> None:
    pane = window.state.main
    run_until(after(1))
    window.controller.open([video])
    report("opening", run_until(lambda: window.state.video) + run_until(after(0.5)))
    window.query_bar.main.ask(QUERIES[0])
    report("indexing", run_until(lambda: sum(b - a for a, b in pane.indexed_spans) > 100))
    window.controller.tasks.cancel()
    vectors = Library().features(video).vectors
    np.save(video.with_suffix(".npy"), np.resize(vectors, (SECONDS, vectors.shape[1])))
    window.controller.use_features(video.with_suffix(".npy"))
    gaps = run_until(lambda: pane.indexed)
    for query in QUERIES:
        window.query_bar.main.ask(query)
        gaps += run_until(lambda: not pane.searching) + run_until(after(0.3))
    report("searching", gaps)
    gaps = []
    for factor in [0.7] * 20 + [1 / 0.7] * 20:
        QTimer.singleShot(0, lambda factor=factor: window.timeline.zoom(factor))
        gaps += run_until(after(0.1))
    report("zooming", gaps)
    run_until(after(5))
    time_clicks(window, video)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, metavar="VIDEO", help="an H.264 MP4")
    source = parser.parse_args().video
    application = QApplication([])
    application.setStyle("Fusion")
    with TemporaryDirectory() as home:
        os.environ["RANET_HOME"] = home
        repeat(source, Path(home, "long.mp4"), SECONDS)
        window = MainWindow()
        window.show()
        measure(window, Path(home, "long.mp4"))
        window.close()


if __name__ == "__main__":
    main()
