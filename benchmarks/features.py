"""Time each feature through each interface, on a small input and on one ten times as large."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from dev_sets import Clips
from libraries import generate
from measuring import RANET, repeat, run, seconds
from PySide6.QtWidgets import QApplication
from window import run_until

from ranet import Library, Moment, export_moments, research, save_score_map
from ranet.gui.stills import Still
from ranet.gui.window import MainWindow

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import plain_networks
from helpers import write_word_vectors

Times = dict[tuple[str, str], float]
"""Seconds, by feature and interface."""


def time_features(folder: Path, video: Path, clips: Clips, cache: Path) -> None:
    folder.mkdir()
    torch.save(plain_networks.seeded_i3d(400), folder / "i3d-kinetics")
    torch.save(plain_networks.seeded_c3d(), folder / "c3d")
    write_word_vectors(folder / "glove", ["a", "thing"])
    application = QApplication([])
    small, large = (_measure(folder, size, video, clips, cache) for size in (1, 10))
    application.quit()
    print(f"{'Seconds':<54}{'Interface':<12}{'Small':>8}{'10x':>8}")
    for (feature, interface), took in sorted(small.items()):
        print(f"{feature:<54}{interface:<12}{took:>8.2f}{large[feature, interface]:>8.2f}")


def _measure(folder: Path, size: int, video: Path, clips: Clips, cache: Path) -> Times:
    home = folder / str(size)
    shutil.copytree(cache, home / "cache")
    os.environ["RANET_HOME"] = str(home)
    for name in ("i3d-kinetics", "c3d", "glove"):
        Library().models.install([name], folder / name, custom=True)
    short, longer = (repeat(video, home / f"{n}.mp4", n * size) for n in (2, 6))
    times = _research(home, short, size) | _searching(home, longer, size) | _window(longer, size)
    shutil.copytree(cache, home / "many" / "cache")
    generate(home / "many", clips, 1000 * size, 4)
    script = Path(__file__).with_name("window_start.py")
    times["Opening and closing, 1,000 videos", "window"] = run(
        home / "many", sys.executable, script, "--shown"
    )[0]
    return times


def _both(home: Path, feature: str, call: Callable[[], object], *arguments: object) -> Times:
    return {
        (feature, "Python"): seconds(call),
        (feature, "command"): run(home, *RANET, *arguments)[0],
    }


def _research(home: Path, video: Path, size: int) -> Times:
    times: Times = {}
    for name in ("i3d-kinetics", "c3d-fc6"):
        times |= _both(
            home,
            f"Extracting {name}, 2 s",
            partial(list, research.extract([video], name, home / f"{name} a")),
            *("extract", video, "--extractor", name, "--out", home / f"{name} b"),
        )
    (features := home / "features").mkdir()
    with (labels := home / "labels.jsonl").open("w") as lines:
        for name in range(50 * size):
            np.save(features / f"{name}.npy", np.random.default_rng(name).random((64, 1024), "f4"))
            line = {"video": str(name), "sentence": "a thing", "windows": [[2, 9]], "duration": 30}
            print(json.dumps(line), file=lines)
    return times | _both(
        home,
        "A training epoch of `small`, 50 queries",
        partial(research.train, labels, name="a", preset="small", features=features, epochs=1),
        *(
            "train",
            labels,
            "--name",
            "b",
            "--preset",
            "small",
            "--features",
            features,
            "--epochs",
            1,
        ),
    )


def _searching(home: Path, video: Path, size: int) -> Times:
    library, finding = Library(), ("find", "a llama", video, "--top", 1)
    times = {("Indexing, 6 s", "command"): run(home, *RANET, "index", video)[0]}
    library.remove(video)
    times["Indexing, 6 s", "Python"] = seconds(partial(library.add, video))
    result, moment = library.find("warming up"), Moment(video, 0, size)
    times |= _both(home, "Searching, 6 s", partial(library.find, "a llama"), *finding)
    plotting = partial(save_score_map, result, home / "a.png")
    times |= _both(home, "Drawing the score map, 6 s", plotting, *finding, "--plot", home / "b.png")
    like = partial(library.find_like, home / "a.png")
    times |= _both(home, "Searching by example, 6 s", like, "find", "--like", home / "a.png")
    exporting = partial(export_moments, [moment], home / "a.mp4")
    times["Exporting an MP4, 1 s", "Python"] = seconds(exporting)
    times["Exporting the best moment as an MP4", "command"] = run(
        home, *RANET, *finding, "--export", home / "b.mp4"
    )[0]
    library.remove(video)
    return times


def _window(video: Path, size: int) -> Times:
    window = MainWindow()
    window.show()
    control, pane, times = window.controller, window.state.main, {}

    def timed(feature: str, start: Callable[[], object], is_done: Callable[[], object]) -> None:
        times[feature, "window"] = seconds(lambda: (start(), run_until(is_done)))

    def is_answered() -> bool:
        return bool(pane.result and not pane.searching)

    timed("Indexing, 6 s", partial(control.open, [video]), lambda: pane.indexed)
    window.query_bar.main.ask("warming up")
    run_until(is_answered)
    timed("Searching, 6 s", partial(window.query_bar.main.ask, "a llama"), is_answered)
    timed("Searching by example, 6 s", control.examples.like_frame, is_answered)
    timed("Drawing the score map, 6 s", window.maps[0].plot.viewport().repaint, lambda: True)
    stills = [Still(video, 1.1 * at) for at in range(5 * size)]
    want = partial(control.stills.want, "benchmark", 9, stills)
    timed("Thumbnails, 5", want, lambda: not any(image.isNull() for image in want()))
    export = partial(control.exporter.export, [Moment(video, 0, size)], video.with_stem("c"), "mp4")
    timed("Exporting an MP4, 1 s", export, lambda: not control.exporter.tasks.running)
    window.close()
    return times
