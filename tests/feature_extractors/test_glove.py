import zipfile

import numpy as np
import pytest

from feature_extractors.glove import MEMBER, Glove, glove_weights, without_punctuation
from helpers import write_word_vectors
from ranet_core import RanetError


def test_the_zip_and_the_text_give_the_same_words(tmp_path, file_server, monkeypatch):
    text = write_word_vectors(tmp_path / "words.txt", ["the", '"', "door", "café", "';"])
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("glove.6B.50d.txt", "the 1 2 3")
        archive.write(text, MEMBER)
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", file_server.url)
    address = "/stanfordnlp/glove/resolve/main/glove.6B.zip"
    file_server.files[address] = (tmp_path / "all.zip").read_bytes()
    downloaded, copied = glove_weights(tmp_path / "a #1?"), glove_weights(tmp_path / "b")
    downloaded.download()
    copied.copy_from(text)
    assert Glove(downloaded).about == Glove(copied).about
    assert not list(downloaded.folder.glob("*.zip*"))

    words = Glove(downloaded).encode("The  door, Café ';")
    assert words.unknown == ["door,"]
    assert words.vectors.any(axis=1).tolist() == [True, False, True, True]
    expected = np.array(text.read_text().split("\n")[0].split()[1:], np.float32)
    np.testing.assert_array_equal(words.vectors[0], expected)


@pytest.mark.parametrize(
    ("typed", "bare"),
    [
        ("A person (red,green) opens the door.", "A person red green opens the door"),
        ("“A U.S. t-shirt”, for 1,000.50 €!", "A U.S. t-shirt for 1,000.50 €"),
        ("?", "?"),
    ],
)
def test_a_typed_query_loses_its_punctuation(typed, bare):
    assert without_punctuation(typed) == bare


def test_a_bad_line_is_named_and_nothing_is_installed(tmp_path):
    text = write_word_vectors(tmp_path / "words.txt", ["a", "b"])
    text.write_text(text.read_text() + "short 0.1 0.2\n")
    weights = glove_weights(tmp_path / "weights")
    with pytest.raises(RanetError, match=r"words.txt, line 3"):
        weights.copy_from(text)
    assert not list(weights.folder.iterdir())
