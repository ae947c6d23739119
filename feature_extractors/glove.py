"""GloVe word vectors (Pennington et al., 2014), converted once into an indexed database."""

import hashlib
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np
import regex
from numpy.typing import NDArray

from feature_extractors.download import hub_address
from feature_extractors.weights import WeightFile, Weights
from ranet_core import RanetError
from ranet_core.files import replacing
from ranet_core.progress import OnProgress, Progress

ARCHIVE, MEMBER, DATABASE = "glove.6B.zip", "glove.6B.300d.txt", "glove.sqlite3"
WORD_SIZE, PUBLISHED_WORDS = 300, 400_000
TYPED_WORD = regex.compile(r"(?:\p{L}\.){2,}|\w+(?:(?:[-'&/]|(?<=\d)[.,:](?=\d))\w+)*|\p{S}")


class GloveWeights(Weights):
    """Installs from the published zip, or from the text file inside it."""

    def _installed_name(self, file: WeightFile) -> str:
        return DATABASE

    def _look_in(self, folder: Path, file: WeightFile) -> Path:
        return folder / (MEMBER if (folder / MEMBER).exists() else ARCHIVE)

    def _accept(self, source: Path, file: WeightFile, on_progress: OnProgress) -> None:
        digest = hashlib.sha256()

        def rows(lines: IO[bytes]) -> Iterator[tuple[str, bytes]]:
            for number, line in enumerate(lines, start=1):
                if number % 2000 == 0:
                    on_progress(Progress("Converting GloVe", number, max(number, PUBLISHED_WORDS)))
                if line.strip():
                    word, vector = _parse(line, f"{source}, line {number}")
                    digest.update(word.encode() + vector)
                    yield word, vector

        with (
            _opened(source) as lines,
            replacing(self.folder / DATABASE) as temporary,
            closing(sqlite3.connect(temporary)) as database,
            database,
        ):
            database.execute("PRAGMA page_size = 16384")  # A vector wastes little of such a page.
            database.execute("CREATE TABLE words (word TEXT UNIQUE, vector BLOB)")
            count = database.executemany("INSERT OR IGNORE INTO words VALUES (?, ?)", rows(lines))
            if count.rowcount < 1:
                raise RanetError(f"Cannot install {source}: it holds no words.")
            about = (digest.hexdigest()[:16], count.rowcount)
            database.execute("CREATE TABLE about AS SELECT ? AS identity, ? AS words", about)


def glove_weights(weights_folder: Path) -> Weights:
    """The archive is of no use once converted, so it stays out of the hub's cache."""
    archive = WeightFile(ARCHIVE, hub_address("stanfordnlp/glove", "main", ARCHIVE), 862_000_000)
    return GloveWeights("glove", "GloVe 6B 300d", "PDDL", (archive,), weights_folder)


@contextmanager
def _opened(source: Path) -> Iterator[IO[bytes]]:
    try:
        if zipfile.is_zipfile(source):
            with zipfile.ZipFile(source) as archive:
                if MEMBER not in archive.namelist():
                    raise RanetError(f"Cannot install {source}: it has no {MEMBER}.")
                with archive.open(MEMBER) as member:
                    yield member
        else:
            with source.open("rb") as file:
                yield file
    except (zipfile.BadZipFile, zlib.error, sqlite3.Error) as error:
        raise RanetError(f"Cannot install {source}: {error}.") from error


def _parse(line: bytes, where: str) -> tuple[str, bytes]:
    word, *numbers = line.rstrip().split(b" ")
    try:
        vector = np.array(numbers, dtype="<f4")
        if vector.shape == (WORD_SIZE,):
            return word.decode("utf-8-sig"), vector.tobytes()
    except ValueError:
        pass
    raise RanetError(f"Cannot install {where}: it is not a word and {WORD_SIZE} numbers.")


@dataclass(frozen=True, slots=True, eq=False)
class Words:
    tokens: list[str]
    vectors: NDArray[np.float32]
    """(token, 300): zeros for an unknown token, which keeps its place."""
    unknown: list[str]


def without_punctuation(query: str) -> str:
    """Return a typed query as bare words. "U.S.", "t-shirt" and "1,000" stay as GloVe has them."""
    return " ".join(TYPED_WORD.findall(query.replace("\u2019", "'"))) or query


class Glove:
    """Splits on white space and lower-cases, as the published models did: "door," is unknown."""

    def __init__(self, weights: Weights) -> None:
        self._address = f"{weights.path(DATABASE).absolute().as_uri()}?immutable=1"

    @cached_property
    def about(self) -> tuple[str, int]:
        """A hash of the table, and its number of words."""
        with closing(sqlite3.connect(self._address, uri=True)) as database:
            return database.execute("SELECT identity, words FROM about").fetchone()

    def vectors(self, sentence: str) -> NDArray[np.float32]:
        return self.encode(sentence).vectors

    def encode(self, sentence: str) -> Words:
        tokens = sentence.lower().split()
        words = Words(tokens, np.zeros((len(tokens), WORD_SIZE), np.float32), [])
        with closing(sqlite3.connect(self._address, uri=True)) as database:
            for token, vector in zip(tokens, words.vectors, strict=True):
                row = database.execute("SELECT vector FROM words WHERE word = ?", (token,))
                if found := row.fetchone():
                    vector[:] = np.frombuffer(found[0], "<f4")
                else:
                    words.unknown.append(token)
        return words
