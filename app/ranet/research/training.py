"""From a preset, annotations and videos or features to a model in the picker."""

import hashlib
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec.structs import replace

from feature_extractors.encoders import find_encoder
from feature_extractors.glove import WORD_SIZE, Glove
from ranet.home import Home, StrPath, absolute
from ranet.models import DEFAULT_MODEL, ModelManager
from ranet.models.card import RUN_FILE, Card, model_folder, save_model
from ranet.models.presets import load_preset
from ranet.store import disk_errors
from ranet_core import RanetError
from ranet_core.config import Preset
from ranet_core.data.annotations import read_annotations
from ranet_core.data.feature_files import FeatureFile
from ranet_core.data.names import listing
from ranet_core.data.records import Annotation
from ranet_core.files import replacing
from ranet_core.progress import OnProgress, ignore_progress

if TYPE_CHECKING:
    from ranet_core.training.paper import EpochReport

HELD_OUT_SHARE = 0.1


def train(
    annotations: StrPath,
    *,
    name: str,
    preset: str,
    videos: StrPath | None = None,
    extractor: str | None = None,
    features: StrPath | None = None,
    validation: StrPath | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    resume: bool = False,
    device: str | None = None,
    precision: Literal["float32", "bfloat16", "float16"] | None = None,
    workers: int = 0,
    home: StrPath | None = None,
    on_epoch: Callable[["EpochReport"], None] = lambda report: None,
    on_progress: OnProgress = ignore_progress,
) -> Path:
    """Train the paper's network, and return the folder of the new model.

    The model is the epoch with the best validation mIoU. Without a `validation` file, a tenth of
    the videos is held out. With `resume`, the same call goes on exactly from its last checkpoint.

    The preset "default" instead fine-tunes the default model, which takes seconds on a CPU.
    """
    if preset == DEFAULT_MODEL:
        from ranet.research.tuning import tune_default

        if features or extractor or batch_size or resume or device or precision or workers:
            raise RanetError(
                "Tuning takes only videos, validation, epochs, learning rate and seed."
            )
        settings = (epochs, learning_rate, seed)
        return tune_default(
            annotations, name, videos, validation, *settings, home, on_epoch, on_progress
        )

    from ranet.research import datasets
    from ranet_core.data.batches import QueryDataset
    from ranet_core.training.paper import Trainer, default_precision
    from ranet_core.training.processes import join_processes

    places = Home.locate(home)
    models, folder = ModelManager(places), model_folder(places, name)
    chosen = _with_overrides(
        load_preset(preset), epochs=epochs, batch_size=batch_size, learning_rate=learning_rate
    )
    labelled = read_annotations(absolute(annotations))
    learn, check = _split(labelled.annotations, validation, seed)
    queries = [*learn, *check]

    with join_processes(device) as processes:
        if name in models.weights or (folder.exists() and not resume):
            raise RanetError(f"The name {name!r} is taken. Choose another, or go on with --resume.")
        if resume and not (folder / RUN_FILE).exists():
            raise RanetError(f"There is no run called {name!r} to resume.")
        progress = on_progress if processes.leads else ignore_progress
        if features is not None and videos is None and extractor is None:
            files = datasets.find_feature_files(queries, absolute(features))
            examples = datasets.from_feature_files(queries, files)
            extractor, identity = _common_origin(list(files.values()))
            models.install(["glove"], on_progress=progress)
        elif (
            videos is not None and features is None and (extractor := extractor or chosen.extractor)
        ):
            found = datasets.find_videos(queries, absolute(videos))
            encoder = find_encoder(extractor, places.weights)
            models.install(["glove"], on_progress=progress)
            share = dict(list(found.items())[processes.rank :: processes.size])
            datasets.stored_features(share, encoder, places, progress)
            processes.gather([])
            stored = datasets.stored_features(found, encoder, places, progress)
            examples = datasets.from_videos(queries, stored)
            identity = encoder.space
        else:
            raise RanetError("Give either features, or videos with the extractor to use on them.")

        glove, width = Glove(models.weights["glove"]), examples[0].video.read().shape[1]
        chosen = replace(
            chosen,
            network=replace(chosen.network, feature_size=width, word_size=WORD_SIZE),
            window_seconds=1.25 * max(example.video.duration_seconds for example in examples),
            extractor=extractor,
            checkpoint="",
            features="",
        )
        card = Card("trained", preset, chosen, identity, glove.about[0])
        processes.gather([])  # Everyone has seen whether the folder existed.
        if resume or processes.leads:
            _record_run(folder, card, seed, learn, check)

        def finish_epoch(report: "EpochReport") -> None:
            if report.is_best:
                save_model(folder, card, trainer.network.state_dict())
            on_epoch(report)

        trainer = Trainer(
            chosen,
            folder,
            processes,
            seed,
            precision or default_precision(processes.device),
            workers,
        )
        learning, checking = (
            QueryDataset(part, glove.vectors, chosen.network)
            for part in (examples[: len(learn)], examples[len(learn) :])
        )
        with disk_errors(folder):
            trainer.run(learning, checking, labelled.ties_hit, finish_epoch, progress)
    return folder


def _with_overrides(preset: Preset, **given: float | None) -> Preset:
    fields = msgspec.to_builtins(preset)
    fields["training"] |= {name: value for name, value in given.items() if value is not None}
    try:
        return msgspec.convert(fields, Preset)
    except msgspec.ValidationError as error:
        raise RanetError(f"Cannot train with these settings: {error}.") from error


def _split(
    queries: list[Annotation], validation: StrPath | None, seed: int
) -> tuple[list[Annotation], list[Annotation]]:
    """Hold out whole videos, so that validation is on footage that the network has not seen."""
    if validation is not None:
        learn, check = queries, read_annotations(absolute(validation)).annotations
    else:
        videos = sorted({query.video for query in queries if query.windows})
        count = min(len(videos), max(1, round(HELD_OUT_SHARE * len(videos))))
        held_out = set(random.Random(seed).sample(videos, count))
        learn = [query for query in queries if query.video not in held_out]
        check = [query for query in queries if query.video in held_out]
    check = [query for query in check if query.windows]
    if not (learn and check):
        raise RanetError("Training needs spans in at least two videos, or a validation file.")
    return learn, check


def _common_origin(files: list[FeatureFile]) -> tuple[str | None, str | None]:
    """Return the extractor and identity of features that `ranet extract` made, if it made them."""
    width = files[0].width()
    if odd := [str(file) for file in files if file.width() != width]:
        raise RanetError(f"{files[0]} is {width} wide, but these are not: {listing(odd)}.")
    made = files[0].provenance
    if made and all(file.provenance for file in files):
        return made.extractor, made.identity
    return None, None


def _record_run(
    folder: Path, card: Card, seed: int, learn: Sequence[Annotation], check: Sequence[Annotation]
) -> None:
    """Note what defines the run, or on a resume check that only the epochs have changed."""
    fields = msgspec.to_builtins(card)
    preset = fields.pop("preset")
    del preset["training"]["epochs"], fields["preset_name"]
    data = hashlib.sha256(msgspec.json.encode([learn, check])).hexdigest()
    run = msgspec.json.encode({**fields, **preset, "seed": seed, "annotations": data})
    with disk_errors(folder):
        if not (folder / RUN_FILE).exists():
            with replacing(folder / RUN_FILE) as temporary:
                temporary.write_bytes(run)
        before, now = map(msgspec.json.decode, ((folder / RUN_FILE).read_bytes(), run))
    if changed := [key for key in now if before.get(key) != now[key]]:
        raise RanetError(f"Cannot resume {folder.name}: these have changed: {', '.join(changed)}.")
