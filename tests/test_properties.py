"""Seeded property tests of the small algorithms that everything else rests on."""

import csv
import json
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ranet import Moment, export_moments
from ranet.export.timeline import plain
from ranet.store.spelling import words_of
from ranet.timecode import STANDARD_RATES, Smpte, format_time
from ranet_core.data.annotations import read_annotations
from ranet_core.data.batches import resample
from ranet_core.data.records import parse_seconds
from ranet_core.ranking import non_maximum_suppression, temporal_iou

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
spans = st.tuples(st.integers(0, 9000), st.integers(1, 900)).map(lambda p: (p[0] / 10, sum(p) / 10))
sentences = st.text(min_size=1).map(plain).filter(lambda text: text[:1].isalnum())


@seeded
@given(st.floats(0, 360_000), st.integers(0, 3))
def test_a_shown_time_reads_back(seconds, decimals):
    assert abs(parse_seconds(format_time(seconds, decimals)) - seconds) <= 0.501 / 10**decimals


@seeded
@given(st.sampled_from(STANDARD_RATES), st.booleans(), st.floats(0, 0.99))
def test_frame_labels_read_back_and_rise(rate, drops, day):
    smpte = Smpte(rate, drops and rate in (Fraction(30000, 1001), Fraction(60000, 1001)))
    count = int(day * 86_400 * rate)
    assert smpte.count(smpte.label(count)) == count
    assert smpte.count(smpte.label(count + 1)) == count + 1


@seeded
@given(st.lists(st.tuples(spans, st.floats(0, 1, width=32)), min_size=1), st.floats(0, 0.9))
def test_suppression_keeps_no_rivals_and_drops_nothing_else(candidates, threshold):
    places, scores = (np.array(column) for column in zip(*candidates, strict=True))
    kept = non_maximum_suppression(places, scores, threshold, len(scores))
    assert all(temporal_iou(places[a], places[b]) <= threshold for a, b in combinations(kept, 2))
    for index in set(range(len(scores))) - set(kept):
        assert (
            (temporal_iou(places[kept], places[index]) > threshold)
            & (scores[kept] >= scores[index])
        ).any()


@seeded
@given(st.integers(1, 300), st.integers(1, 300))
def test_resampling_averages_every_row_in_order(rows, count):
    shares = resample(np.eye(rows), count)
    assert shares.sum(dim=1).tolist() == pytest.approx([1] * count)
    assert (shares.argmax(dim=1).diff() >= 0).all()
    assert shares[:, : rows - 1].any(dim=0).all(), "as published, the last row may be left out"


@seeded
@given(st.dictionaries(sentences, spans, min_size=1, max_size=5), st.sampled_from([",", ";", "\t"]))
def test_a_table_reads_as_it_was_written(tmp_path_factory, labels, delimiter):
    path = tmp_path_factory.mktemp("table") / "labels.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        rows = (["a.mp4", format_time(a), b, text] for text, (a, b) in labels.items())
        csv.writer(file, delimiter=delimiter).writerows(
            [["Video", "START", "end", "sentence"], [], *rows]
        )
    read = {query.sentence: query.windows[0] for query in read_annotations(path).annotations}
    assert read == {text: pytest.approx(span) for text, span in labels.items()}


@seeded
@given(st.dictionaries(sentences, spans, min_size=1, max_size=5))
def test_exported_moments_read_back(tmp_path_factory, labels):
    folder = tmp_path_factory.mktemp("export")
    moments = [Moment(Path("a.mp4"), *span, query=text) for text, span in labels.items()]
    for name in ("a.json", "a.jsonl"):
        export_moments(moments, folder / name)
    rows = json.loads((folder / "a.json").read_text())
    assert {row["query"]: (row["start"], row["end"]) for row in rows} == labels
    assert {
        q.sentence: q.windows[0] for q in read_annotations(folder / "a.jsonl").annotations
    } == labels


@seeded
@given(st.text())
def test_words_hold_no_search_syntax(text):
    assert all(c.isalnum() or not c.isascii() for word in words_of(text) for c in word)
