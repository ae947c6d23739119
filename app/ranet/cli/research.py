"""`ranet extract`, `ranet train` and `ranet evaluate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from feature_extractors.encoders import all_encoders
from ranet.cli.index import PathsArgument, print_results
from ranet.cli.terminal import JsonOption, ModelOption, progress_bars, tell
from ranet.models import DEFAULT_MODEL

if TYPE_CHECKING:
    from ranet_core.training.paper import EpochReport

Annotations = Annotated[
    Path,
    typer.Argument(
        metavar="ANNOTATIONS",
        help="CSV, JSON Lines, Charades-STA, TACoS, ActivityNet Captions or QVHighlights.",
    ),
]
Videos = Annotated[Path | None, typer.Option(metavar="DIR", help="A folder of the videos.")]
Features = Annotated[
    Path | None, typer.Option(metavar="PATH", help="A folder of .npy files, or an HDF5 file.")
]
EXTRACTOR = typer.Option(metavar="NAME", help=f"One of: {', '.join(all_encoders(Path()))}.")


def extract(
    paths: PathsArgument,
    extractor: Annotated[str, EXTRACTOR],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the features.")],
    file_format: Annotated[Literal["npy", "hdf5"], typer.Option("--format")] = "npy",
    decoder: Annotated[
        Literal["pyav", "decord"], typer.Option(help="decord matches some published pipelines.")
    ] = "pyav",
    as_json: JsonOption = False,
) -> None:
    """Write videos' features to files. Run it again to resume."""
    from ranet import research

    with progress_bars() as on_progress:
        results = research.extract(
            paths, extractor, out, file_format=file_format, decoder=decoder, on_progress=on_progress
        )
        print_results(results, as_json)


def train(
    annotations: Annotations,
    name: Annotated[str, typer.Option(help="What to call the new model.")],
    preset: Annotated[
        str,
        typer.Option(help="See `ranet models presets`; a .toml file; or `default`, to tune it."),
    ],
    videos: Videos = None,
    extractor: Annotated[str | None, EXTRACTOR] = None,
    features: Features = None,
    validation: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Without it, 10% of videos are held out.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1)] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Over all processes.")] = None,
    learning_rate: float | None = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the last checkpoint.")
    ] = False,
    device: Annotated[str | None, typer.Option(help="Such as cpu, cuda:1 or mps.")] = None,
    precision: Annotated[
        Literal["float32", "bfloat16", "float16"] | None,
        typer.Option(help="Mixed on a GPU and float32 on a CPU, unless given."),
    ] = None,
    workers: Annotated[int, typer.Option(min=0, help="Processes that read features.")] = 0,
) -> None:
    """Train the paper's model. For several GPUs: torchrun --nproc-per-node 2 -m ranet train ..."""
    from ranet import research

    if (videos is None) == (features is None) and preset != DEFAULT_MODEL:
        raise typer.BadParameter("give one of --videos and --features.")
    reports: list[EpochReport] = []

    def report(epoch: "EpochReport") -> None:
        reports.append(epoch)
        scores = "  ".join(
            f"{key} {epoch.scores[key]:5.1f}" for key in ("R1@0.5", "R1@0.7", "mIoU")
        )
        best = "  best" if epoch.is_best else ""
        print(f"epoch {epoch.epoch:>3}  loss {epoch.loss:.4f}  {scores}{best}", flush=True)

    with progress_bars() as on_progress:
        folder = research.train(
            annotations,
            name=name,
            preset=preset,
            videos=videos,
            extractor=extractor,
            features=features,
            validation=validation,
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            seed=seed,
            resume=resume,
            device=device,
            precision=precision,
            workers=workers,
            on_epoch=report,
            on_progress=on_progress,
        )
    if reports:
        tell(f"The model {name!r} is ready. Its files are in {folder}")


def evaluate(
    annotations: Annotations,
    videos: Videos = None,
    features: Features = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Answers to score, in place of a model's.")
    ] = None,
    model: ModelOption = DEFAULT_MODEL,
    padded_batches: Annotated[
        bool, typer.Option("--padded-batches", help="Test in the authors' padded batches.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Measure R@n, mIoU and mAP against annotations."""
    from ranet import research

    if sum(path is not None for path in (videos, features, predictions)) != 1:
        raise typer.BadParameter("give one of --videos, --features and --predictions.")
    with progress_bars() as on_progress:
        scores = research.evaluate(
            annotations,
            videos=videos,
            features=features,
            predictions=predictions,
            model=model,
            padded_batches=padded_batches,
            on_progress=on_progress,
        )
    rounded = {key: round(value, 2) for key, value in scores.items()}
    print(
        json.dumps(rounded) if as_json else "\n".join(f"{k:<8}{v:>7}" for k, v in rounded.items())
    )
