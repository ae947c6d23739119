"""A floor on the default model's answers, on real clips. See fixtures/quality/README.md."""

from pathlib import Path

import numpy as np
from safetensors import safe_open

from ranet import Library
from ranet_core import Snippets
from ranet_core.data.annotations import read_annotations
from ranet_core.metrics import mean_scores, query_scores

FIXTURE = Path(__file__).parents[1] / "fixtures" / "quality"


def test_answers_on_real_clips_stay_above_the_floor(warm_home):
    queries, library = read_annotations(FIXTURE / "moments.jsonl").annotations, Library()
    with safe_open(FIXTURE / "features.safetensors", "np") as file:
        settings_id = library.model.encoder.settings_id
        assert file.metadata()["settings_id"] == settings_id, "run scripts/make_quality_fixture.py"
        for name in {query.video for query in queries}:
            end, *arrays = (
                file.get_tensor(f"{name}/{k}") for k in ("end", "times", "vectors", "cuts")
            )
            library.use_features(name, Snippets(0, end[0], *arrays))
    answers = [(query, library.find(query.sentence, query.video, top=10)) for query in queries]
    present = [(query, result) for query, result in answers if query.windows]
    scores = mean_scores([query_scores([m.span for m in r], q.windows) for q, r in present])
    matches = np.array([result.match for _, result in present])
    absent = [result.match for query, result in answers if not query.windows]
    auroc = 100 * (matches[:, None] > absent).mean()
    assert (len(present), len(absent)) == (165, 88)
    assert scores["R1@0.5"] >= 52
    assert scores["mIoU"] >= 52
    assert auroc >= 87
