import numpy as np

from gui_helpers import LEFT, PATIENCE, search
from ranet import Library
from ranet_resources import SAMPLE_VIDEO


def test_guided_set_up_imports_and_then_downloads(
    qtbot, open_window, checkpoint, seeded, file_server, monkeypatch
):
    Library().models.install(["c3d"], seeded("c3d"))
    lines = (f"word{n} {' '.join('1' * 300)}" for n in range(3))
    file_server.files["/stanfordnlp/glove/resolve/main/glove.6B.zip"] = "\n".join(lines).encode()
    monkeypatch.setenv("HF_ENDPOINT", file_server.url)
    window = open_window()
    state, dialog = window.state, window.models_dialog.set_up
    qtbot.waitUntil(lambda: state.inventory is not None, timeout=PATIENCE)
    dialog.open()
    dialog.choices["tacos/dynamic+gat"].setChecked(True)
    assert "GloVe" in dialog.downloads.text()
    assert "C3D" not in dialog.downloads.text()
    dialog.take_file(checkpoint("tacos/dynamic+gat"))
    qtbot.mouseClick(dialog.finish, LEFT)
    qtbot.waitUntil(lambda: state.inventory.weights["glove"].installed, timeout=PATIENCE)
    assert window.query_bar.main.models.currentText() == "Model: RaNet C3D"
    # Three words are not the published vocabulary, and the window says so.
    qtbot.waitUntil(lambda: "other word vectors" in state.problem, timeout=PATIENCE)


def test_picking_a_model_indexes_with_it(qtbot, open_window, paper_model, seeded, awkward):
    Library().models.install(["c3d"], seeded("c3d"))
    paper_model("c3d model", "tacos/dynamic+gat")
    window = open_window()
    state, models = window.state, window.query_bar.main.models
    qtbot.waitUntil(lambda: state.inventory is not None, timeout=PATIENCE)
    models.activated.emit(models.findText("Model: c3d model"))
    window.controller.open([awkward[0] / "under_a_second.mp4"])
    qtbot.waitUntil(lambda: state.video is not None)
    search(qtbot, window, "a person juggles")
    assert state.main.score_map.scores.shape == (128, 128)
    assert "re-made" in window.results.hint.text()
    assert "“juggles”" in window.results.hint.text()


def test_a_model_that_cannot_read_video_asks_for_features(
    qtbot, open_window, paper_model, tmp_path
):
    paper_model("vgg", "charades/vgg-dot+gat")
    np.save(tmp_path / "sample.npy", np.random.default_rng(0).random((99, 4096)))
    window = open_window()
    window.controller.models.choose("vgg")
    window.controller.open([SAMPLE_VIDEO])
    qtbot.waitUntil(window.banners.features.isVisible, timeout=PATIENCE)
    window.controller.use_features(tmp_path / "sample.npy")
    search(qtbot, window, "a door")
    assert window.state.main.score_map.scores.shape == (16, 16)

    window.controller.models.remove("vgg")
    qtbot.waitUntil(lambda: window.state.main.model == "default", timeout=PATIENCE)
