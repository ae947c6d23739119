"""Measuring a model, or a file of predictions, against annotations."""

from functools import lru_cache
from pathlib import Path

from ranet.home import StrPath, absolute
from ranet.library import Library
from ranet.models import DEFAULT_MODEL
from ranet.store.features import Footage, StoredFootage
from ranet_core import RanetError, Snippets
from ranet_core.data.annotations import read_annotations
from ranet_core.data.predictions import read_predictions
from ranet_core.data.records import Annotation
from ranet_core.metrics import MAP_RANKS, mean_scores, query_scores
from ranet_core.progress import OnProgress, Progress, ignore_progress
from ranet_core.records import Span


def evaluate(
    annotations: StrPath,
    *,
    videos: StrPath | None = None,
    features: StrPath | None = None,
    predictions: StrPath | None = None,
    model: str = DEFAULT_MODEL,
    padded_batches: bool = False,
    home: StrPath | None = None,
    on_progress: OnProgress = ignore_progress,
) -> dict[str, float]:
    """Return `queries`, and R@n, mIoU and mAP in percent. Absent queries are left out.

    Give one of `videos`, `features` and `predictions`. `padded_batches` tests a paper's model as
    its authors did, in file order and in batches whose padding changes the scores.
    """
    given = [absolute(path) for path in (videos, features, predictions) if path is not None]
    if len(given) != 1:
        raise RanetError("Give exactly one of videos, features and predictions.")
    labelled = read_annotations(absolute(annotations))
    queries = [query for query in labelled.annotations if query.windows]
    if not queries:
        raise RanetError(f"No query in {labelled.path} has a span to measure against.")
    if predictions is not None:
        ranked = read_predictions(given[0], queries)
    else:
        with Library(home, model) as library:
            if padded_batches and not library.model.preset:
                raise RanetError("Only the paper's models have padded batches to reproduce.")
            ranked = _answers(library, queries, given[0], bool(videos), padded_batches, on_progress)
    scores = [
        query_scores(spans, query.windows, labelled.ties_hit)
        for spans, query in zip(ranked, queries, strict=True)
    ]
    return {"queries": len(queries), **mean_scores(scores)}


def _answers(
    library: Library,
    queries: list[Annotation],
    path: Path,
    is_video_folder: bool,
    padded_batches: bool,
    on_progress: OnProgress,
) -> list[list[Span]]:
    # These import torch, which scoring a file of predictions does not need.
    from ranet.models.paper import PaperRanker
    from ranet.research import datasets
    from ranet_core.data.batches import QueryDataset, VideoFeatures
    from ranet_core.inference import predict

    model, stored = library.model, dict[str, StoredFootage]()
    if is_video_folder:
        found, encoder = datasets.find_videos(queries, path), model.video_encoder()
        library.models.install([model.name], on_progress=on_progress)
        model.check_encoder()
        stored = datasets.stored_features(found, encoder, library.home, on_progress)
        examples = datasets.from_videos(queries, stored)
    else:
        files = datasets.find_feature_files(queries, path)
        for file in files.values():
            model.check_features(file)
        examples = datasets.from_feature_files(queries, files)
        library.models.install([model.text_weights.name], on_progress=on_progress)

    if (preset := model.preset) and isinstance(ranker := model.ranker, PaperRanker):
        data = QueryDataset(examples, ranker.glove.vectors, preset.network)
        size = preset.training.batch_size if padded_batches else None
        return predict(
            ranker.network, data, range(len(data)), preset.nms_threshold, size, on_progress
        )

    @lru_cache(1)
    def footage(video: VideoFeatures) -> Footage:
        return Footage(Snippets.spread(video.read(), video.duration_seconds))

    ranked = []
    for done, example in enumerate(examples):
        on_progress(Progress("Evaluating", done, len(examples)))
        query = example.annotation
        video = stored.get(query.video) or footage(example.video)
        ranked.append(
            [each.span for each in model.ranker.answer(query.sentence, [video], MAP_RANKS).spans]
        )
    return ranked
