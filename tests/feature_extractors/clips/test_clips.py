from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
import torch
from torch.nn import functional as F

import plain_networks
from feature_extractors.clips import recipes
from feature_extractors.clips.extractor import ClipExtractor
from feature_extractors.clips.layers import ClipNetwork
from feature_extractors.clips.streaming import same_padding, streamed
from feature_extractors.encoders import all_weights
from feature_extractors.video import VideoReader
from helpers import PLAYABLE, write_video
from ranet_core import RanetError, Snippets
from ranet_resources import SAMPLE_VIDEO

WEIGHTS = all_weights(Path())
RECIPES = {
    "i3d-kinetics": recipes.I3D_KINETICS,
    "i3d-charades": recipes.I3D_CHARADES,
    "c3d-fc6": recipes.C3D_FC6,
    "c3d-fc7": recipes.C3D_FC7,
    "c3d-tacos": recipes.C3D_TACOS,
    "vgg16": recipes.VGG_FC7,
}


def extract(recipe, network_name, weights, path, start_seconds=0):
    extractor = ClipExtractor(recipe, WEIGHTS[network_name].load(weights))
    with VideoReader(path) as video:
        return list(extractor.extract(video, start_seconds))


def prepared(recipe, path):
    with VideoReader(path) as video:
        return torch.from_numpy(np.stack([recipe.prepare(frame) for frame in video.frames()]))


def noise_video(path, frames, rate):
    blocks = np.random.default_rng(0).integers(0, 256, (frames, 6, 8, 3), np.uint8)
    return write_video(path, blocks.repeat(8, 1).repeat(8, 2), rate)


def assert_near(vectors, expected):
    np.testing.assert_allclose(vectors, expected, atol=2e-4 * np.abs(np.asarray(expected)).max())


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("i3d-kinetics", 12_697_264),
        ("i3d-charades", 12_448_189),
        ("c3d", 79_991_015),
        ("vgg16", 138_357_544),
    ],
)
def test_published_parameter_counts(name, parameters):
    with torch.device("meta"):
        network = resolve_name(WEIGHTS[name].network)(**WEIGHTS[name].options)
    assert sum(weight.numel() for weight in network.parameters()) == parameters


def test_same_padding_is_not_symmetric():
    cases = [(224, 7, 2), (112, 3, 2), (14, 2, 2), (7, 2, 2), (15, 7, 2), (28, 3, 1)]
    assert [same_padding(*case) for case in cases] == [
        (2, 3), (0, 1), (0, 0), (0, 1), (3, 3), (1, 1),
    ]  # fmt: skip


@pytest.mark.parametrize(("kernel", "stride"), [(7, 2), (3, 2), (2, 2), (3, 1), (1, 1)])
@pytest.mark.parametrize("piece", [1, 3, 8, 100])
def test_streaming_equals_the_whole(kernel, stride, piece):
    def layer(maps):
        return F.avg_pool1d(
            F.pad(maps, same_padding(maps.shape[2], kernel, stride)), kernel, stride
        )

    whole = torch.rand(1, 2, 26)
    pieces = streamed(layer, kernel, stride, whole.split(piece, dim=2))
    torch.testing.assert_close(torch.cat(list(pieces), dim=2), layer(whole))


def test_i3d_in_pieces_equals_the_published_network_on_the_whole(seeded, tmp_path):
    path, weights = noise_video(tmp_path / "noise.mp4", 32, 25), seeded("i3d-kinetics")
    recipe = replace(RECIPES["i3d-kinetics"], piece_steps=1)
    snippets = Snippets.join(extract(recipe, "i3d-kinetics", weights, path))
    assert_near(snippets.vectors, plain_networks.i3d(torch.load(weights), prepared(recipe, path)))
    assert snippets.times_seconds == pytest.approx([0.32, 0.64, 0.96])
    assert snippets.end_seconds == pytest.approx(1.28)


def test_i3d_resumes_with_the_same_features(seeded, tmp_path):
    path, weights = noise_video(tmp_path / "noise.mp4", 197, 24), seeded("i3d-charades")
    # Small pictures keep this quick; only time matters here.
    recipe = replace(RECIPES["i3d-charades"], prepare=lambda frame: frame.rgb((32, 32)))
    *earlier, last = extract(recipe, "i3d-charades", weights, path)
    assert last.start_seconds > recipe.context_steps / 3
    resumed = Snippets.join(extract(recipe, "i3d-charades", weights, path, earlier[-1].end_seconds))
    assert_near(resumed.vectors, last.vectors)
    assert resumed.times_seconds == pytest.approx(last.times_seconds)
    assert len(Snippets.join([*earlier, last]).vectors) == 24


def test_c3d_layers_equal_the_published_network(seeded, tmp_path):
    path, state = noise_video(tmp_path / "noise.mp4", 20, 30), torch.load(seeded("c3d"))
    frames = prepared(RECIPES["c3d-fc6"], path)
    clips = frames[np.minimum(np.arange(48), 19)].split(16)  # The last frame fills the rest.
    fc6, fc7 = map(torch.stack, zip(*(plain_networks.c3d(state, c) for c in clips), strict=True))
    over_64 = fc6[[0, 1, 2, 2]].mean(dim=0, keepdim=True)
    for name, steps, expected in (("fc6", 1, fc6[:2]), ("fc7", 4, fc7[:2]), ("tacos", 3, over_64)):
        recipe = replace(RECIPES[f"c3d-{name}"], piece_steps=steps)
        assert_near(Snippets.join(extract(recipe, "c3d", seeded("c3d"), path)).vectors, expected)


def test_vgg_follows_torchvisions_own_preprocessing(seeded, tmp_path):
    from torchvision.models import VGG16_Weights, vgg16

    with VideoReader(SAMPLE_VIDEO) as video:
        path = write_video(tmp_path / "cat.mp4", [video.frame_at(20).rgb()] * 12, rate=24)
    with VideoReader(path) as video:
        picture = torch.from_numpy(video.frame_at(0).rgb()).permute(2, 0, 1)
    whole = vgg16(init_weights=False).eval().requires_grad_(False)
    whole.load_state_dict(torch.load(seeded("vgg16")))
    whole.classifier = whole.classifier[:6]
    expected = whole(VGG16_Weights.IMAGENET1K_V1.transforms()(picture)[None])[0]
    vectors = Snippets.join(extract(RECIPES["vgg16"], "vgg16", seeded("vgg16"), path)).vectors
    assert vectors.shape == (3, 4096)
    assert np.linalg.norm(vectors[0] - expected.numpy()) < 0.04 * expected.norm()


def test_a_single_frame_gives_one_vector(seeded, awkward):
    path = awkward[0] / "one_frame.mp4"
    (only,) = extract(RECIPES["i3d-charades"], "i3d-charades", seeded("i3d-charades"), path)
    assert (only.vectors.shape, only.end_seconds) == ((1, 1024), 0.04)


def test_weights_of_another_shape_are_refused(seeded):
    with pytest.raises(RanetError, match=r"logits.conv3d.weight is \[400"):
        WEIGHTS["i3d-charades"].load(seeded("i3d-kinetics"))


class MeanColour(ClipNetwork):
    """Stands in for a network, which sees only pictures of one size whatever the file."""

    def __init__(self, step_frames):
        super().__init__()
        self.step_frames, self.shapes = step_frames, set()

    def stream(self, pieces, layer):
        for piece in pieces:
            self.shapes.add(tuple(piece.shape[1:]))
            yield piece[:: self.step_frames, ::16, ::16].float().mean(dim=(1, 2))


@pytest.mark.parametrize("name", ["i3d-kinetics", "i3d-charades", "c3d-fc6", "vgg16"])
def test_every_awkward_file_is_prepared_for_every_network(awkward, name):
    recipe = RECIPES[name]
    extractor = ClipExtractor(recipe, network := MeanColour(recipe.step_frames))
    for file in PLAYABLE:
        with VideoReader(awkward[0] / file) as video:
            snippets = Snippets.join(list(extractor.extract(video)))
        assert snippets.end_seconds == pytest.approx(awkward[1][file]["duration"], abs=0.002), file
    assert network.shapes == {(112, 112, 3) if "c3d" in name else (224, 224, 3)}
