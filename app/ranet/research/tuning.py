"""Teaching the default model from kept and corrected moments."""

import random
from collections.abc import Callable
from pathlib import Path

from ranet.home import StrPath, absolute
from ranet.library import Library
from ranet.models.card import Card, model_folder, save_model
from ranet.research.datasets import find_videos, stored_features
from ranet_core import RanetError
from ranet_core.data.annotations import read_annotations
from ranet_core.head.network import EvidenceHead
from ranet_core.head.wording import as_caption
from ranet_core.progress import OnProgress
from ranet_core.training.paper import EpochReport
from ranet_core.training.takes import EncodedQuery
from ranet_core.training.tuning import tune_head
from ranet_resources import DEFAULT_HEAD

EPOCHS, LEARNING_RATE = 20, 1e-3
HELD_OUT_SHARE = 0.2


def tune_default(
    annotations: StrPath,
    name: str,
    videos: StrPath | None,
    validation: StrPath | None,
    epochs: int | None,
    learning_rate: float | None,
    seed: int,
    home: StrPath | None,
    on_epoch: Callable[[EpochReport], None],
    on_progress: OnProgress,
) -> Path:
    """Hold out queries rather than videos, since an editor's labels may all be in one video."""
    learn = read_annotations(absolute(annotations)).annotations
    if validation is None:
        present = [query for query in learn if query.windows]
        check = random.Random(seed).sample(present, -(-len(present) // round(1 / HELD_OUT_SHARE)))
        learn = [query for query in learn if query not in check]
    else:
        check = [q for q in read_annotations(absolute(validation)).annotations if q.windows]
    if not (learn and check):
        raise RanetError(
            f"Tuning needs at least two labelled queries, and {annotations} has fewer."
        )
    queries = [*learn, *check]
    # Exported moments name their videos in full; relative names start from the labels' folder.
    beside = {query.video: absolute(annotations).parent / query.video for query in queries}
    files = find_videos(queries, absolute(videos)) if videos else beside
    with Library(home) as library:
        library.models.check_free(name)
        encoder = library.model.video_encoder()
        stored = stored_features(files, encoder, library.home, on_progress)
        features = {name: video.load().copy() for name, video in stored.items()}
        assert encoder.load_text
        captions = [as_caption(query.sentence) for query in queries]
        vectors = encoder.load_text(encoder.weights, None).encode(captions)
        labelled = [
            EncodedQuery(features[query.video], vector.numpy(), query.windows)
            for query, vector in zip(queries, vectors, strict=True)
        ]
        head, folder = EvidenceHead.load(DEFAULT_HEAD), model_folder(library.home, name)
        settings = (epochs or EPOCHS, learning_rate or LEARNING_RATE, seed)
        tune_head(
            head, labelled[: len(learn)], labelled[len(learn) :], *settings, on_epoch, on_progress
        )
        save_model(folder, Card("tuned", "default", None, encoder.space), head.state_dict())
    return folder
