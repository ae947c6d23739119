"""A floor on the default model's answers, on real clips. See fixtures/quality/README.md."""

from pathlib import Path

import numpy as np
from safetensors import safe_open

from ranet import Library
from ranet_core import Snippets
from ranet_core.data.annotations import read_annotations
from ranet_core.metrics import auroc, calibration_error, covered_f1, query_scores, shows

TESTS = Path(__file__).parents[1]


def test_answers_on_real_clips_stay_above_the_floor(warm_home):
    queries, library = read_annotations(TESTS.parent / "labels/dev.jsonl").annotations, Library()
    with safe_open(TESTS / "fixtures/quality/features.safetensors", "np") as file:
        settings_id = library.model.encoder.settings_id
        assert file.metadata()["settings_id"] == settings_id, "run scripts/make_quality_fixture.py"
        for name in {query.video for query in queries}:
            end, *arrays = (
                file.get_tensor(f"{name}/{k}") for k in ("end", "times", "vectors", "cuts")
            )
            library.use_features(name, Snippets(0, end[0], *arrays))
    names, hits, bests, matches, firsts = {q.video for q in queries}, [], {}, [], []
    for query in queries:
        result = library.find(query.sentence, query.video, top=20)
        bests.setdefault(bool(query.windows), []).append(result.match)
        matches.append(([m.span for m in result if m.score >= 0.5], query.windows))
        firsts.append((result.match, shows([result[0].span], query.windows)[0]))
        if query.windows:
            is_hit = query_scores([result[0].span], query.windows)["R1@0.5"] > 0
            is_own = library.find(query.sentence, names, top=1)[0].video.name == query.video
            hits.append((query.kind, is_hit, is_own))
    assert (len(bests[True]), len(bests[False])) == (499, 262)
    assert np.mean([is_hit for _, is_hit, _ in hits]) >= 0.61
    assert np.mean([is_hit for kind, is_hit, _ in hits if kind == "whole"]) >= 0.85
    assert np.mean([is_own for _, _, is_own in hits]) >= 0.58
    assert auroc(bests[True], bests[False]) >= 0.94
    assert covered_f1(matches) >= 0.69
    assert calibration_error(*zip(*firsts, strict=True)) <= 0.05
