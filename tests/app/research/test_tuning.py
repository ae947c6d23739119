from ranet import Library, Moment, export_moments
from ranet_core.ranking import temporal_iou
from ranet_resources import SAMPLE_VIDEO

SHOTS = {
    (4, 10): ["a rocket", "a launch pad at dusk", "a spacecraft waits"],
    (10, 15): ["an astronaut", "a woman in an orange suit", "a smiling pilot"],
    (18, 24): ["a cat", "a tabby kitten", "green eyes and whiskers"],
    (28, 33): ["coffee", "a red saucer", "an espresso and a spoon"],
}


def test_corrected_moments_teach_the_default_model(ranet, sample_home, tmp_path):
    """This editor always wants two seconds on either side, and the tuned model learns that."""
    kept = [Moment(SAMPLE_VIDEO, a - 2, b + 2, 0, q) for (a, b), qs in SHOTS.items() for q in qs]
    (labels,) = export_moments(kept, tmp_path / "kept.jsonl")
    assert ranet("train", labels, "--preset", "default", "--name", "mine", "--epochs", 40)[0] == 0

    def overlap(model):
        best = Library(model=model).find("old coins")[0]  # A shot that it was not taught.
        return temporal_iou((best.start_seconds, best.end_seconds), (22, 30))

    assert overlap("mine") > overlap("default") + 0.2
