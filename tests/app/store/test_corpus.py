import numpy as np
import pytest
import torch

from ranet.store import corpus
from ranet.store.corpus import BlockCache, Corpus
from ranet.store.features import Footage
from ranet_core import Snippets
from ranet_core.head.network import EvidenceHead
from ranet_core.head.scoring import Probe
from ranet_core.head.search import Search
from ranet_core.ranking import best_spans
from ranet_resources import DEFAULT_HEAD

PLANTED = {(1, 28, 36), (3, 2, 6), (4, 500, 509)}


def units(rows):
    return (rows / np.linalg.norm(rows, axis=-1, keepdims=True)).astype(np.float32)


@pytest.fixture(scope="module")
def planted():
    """Videos of shots that are nothing like the query, but for three."""
    random = np.random.default_rng(0)
    query = units(random.normal(size=768))
    videos = [random.normal(size=(n, 768)).repeat(4, 0)[:n] for n in (1, 70, 300, 9, 700)]
    videos = [units(rows - np.outer(rows @ query, query)) for rows in videos]
    for video, start, end in PLANTED:
        videos[video][start:end] = units(videos[video][start] + 0.15 * query)
    footage = [Footage(Snippets.spread(rows, len(rows))) for rows in videos]
    return footage, Probe(torch.from_numpy(query))


def top_three(search):
    return {(each.video, *each.span) for each in best_spans(search.maps, 0, 3)}


@pytest.mark.parametrize("held_seconds", [0, 400, 10_000])
def test_the_shortlist_gives_what_every_window_would(planted, monkeypatch, held_seconds):
    monkeypatch.setattr(corpus, "BLOCK_SECONDS", 350)
    monkeypatch.setattr(corpus, "HELD_SECONDS", held_seconds)
    everything, probe = Corpus(planted[0], BlockCache()), planted[1]
    table, videos = everything.table, {n: everything.snippets(n) for n in range(5)}
    search = Search(
        EvidenceHead.load(DEFAULT_HEAD), table, [probe], [everything.products(probe.vector)]
    )
    for windows in search.shortlist(3):
        search.score(windows, videos)
    assert top_three(search) == PLANTED
    assert sum(map(len, search.maps.values())) < len(table.windows) / 2
    search.score(range(len(table.windows)), videos)
    assert top_three(search) == PLANTED


def test_a_new_video_does_not_reload_the_rest(planted, monkeypatch):
    monkeypatch.setattr(corpus, "BLOCK_SECONDS", 350)
    loaded, cache = [], BlockCache()
    videos = [Footage(video.load()) for video in planted[0]]
    for n, (video, own) in enumerate(zip(videos, planted[0], strict=True)):
        video.load = lambda n=n, own=own: loaded.append(n) or own.load()
    for searched in (videos[:3], videos[4:], videos[:4]):
        Corpus(searched, cache)
    assert loaded == [0, 1, 2, 4, 2, 3]
