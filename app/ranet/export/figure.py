"""A score map as a figure or as data. Needs no display."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING

import numpy as np

from ranet.export.destination import check_destinations, staged
from ranet.export.timeline import plain
from ranet.home import StrPath, absolute
from ranet.results import SearchResult
from ranet.timecode import format_time, tick_seconds
from ranet_core import RanetError, ScoreMap

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".pdf", ".svg", ".csv", ".npz")


def check_map_path(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise RanetError(f"Cannot save a score map as {path}. Use one of {', '.join(SUFFIXES)}.")
    check_destinations([path], overwrite)


def save_score_map(
    result: SearchResult,
    path: StrPath,
    score_map: ScoreMap | None = None,
    true_spans: Sequence[tuple[float, float]] = (),
    *,
    overwrite: bool = False,
) -> None:
    """Save one of a result's score maps: the one around its best moment, unless given."""
    path = absolute(path)
    best = next((m for m in result if m.source == "picture" and m.video in result.scores), None)
    check_map_path(path, overwrite)
    if best is None:
        raise RanetError(f"Cannot save {path}: spoken hits have no score map.")
    scores, kind = result.scores[best.video], path.suffix.lower()[1:]
    shown = score_map or scores.map_for(best.start_seconds, best.end_seconds)
    video = next((v for v, own in result.scores.items() if shown in own.maps), best.video)
    with (
        staged([path], overwrite, list(result.scores)) as (temporary,),
        temporary.open("wb") as file,
    ):
        if kind == "npz":
            np.savez(file, scores=shown.scores, edges_seconds=shown.edges_seconds)
        elif kind == "csv":
            table = np.column_stack(shown.candidates())
            np.savetxt(file, table, "%.3f,%.3f,%.6f", header="start,end,score", comments="")
        else:
            _draw(result, video, shown, true_spans).savefig(file, format=kind, dpi=160)


def _draw(
    result: SearchResult, video: Path, shown: ScoreMap, true_spans: Sequence[tuple[float, float]]
) -> "Figure":
    from matplotlib import ticker
    from matplotlib.figure import Figure

    edges = shown.edges_seconds
    figure = Figure((6.4, 5.8), layout="constrained")
    axes = figure.add_subplot(aspect="equal", facecolor="#ececec", xlabel="start", ylabel="end")
    mesh = axes.pcolormesh(edges, edges, shown.scores.T, cmap="viridis", vmin=0, vmax=1)
    figure.colorbar(mesh, label="score", shrink=0.85)
    title = shorten(plain(result.query), 70)
    axes.set_title(f"{title}\n{plain(video.name)}", parse_math=False, fontsize=11)
    step = tick_seconds((edges[-1] - edges[0]) / 8)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(ticker.MultipleLocator(step))
        axis.set_major_formatter(lambda seconds, _: format_time(seconds, int(step < 1)))
    middles = (edges[:-1] + edges[1:]) / 2
    for rank, moment in reversed(list(enumerate(result, start=1))):
        if moment.video == video and (cell := shown.cell(moment.start_seconds, moment.end_seconds)):
            axes.annotate(
                str(rank),
                (middles[cell[0]], middles[cell[1]]),
                (16, -16),
                textcoords="offset points",
                color="white",
                bbox={"boxstyle": "round", "facecolor": "#0b7f6b", "linewidth": 0},
                arrowprops={"arrowstyle": "-", "color": "#ff9d2e"},
            )
    for start, end in true_spans:
        axes.plot(start, end, "r+", markersize=14, scalex=False, scaley=False)
    return figure
