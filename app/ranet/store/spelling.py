"""Text as it is compared: without letter case, accents or punctuation."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

import regex

ACCENTS = regex.compile(r"[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0655\p{Cf}]")
APOSTROPHES = regex.compile(r"[\u00b4\u02b9\u02bb-\u02bd]")
"""Unicode counts these as accents or as letters."""
PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})  # noqa: RUF001
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# In scripts that have no spaces, or that join particles to words, each character is a word.
LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]"
WORD = regex.compile(rf"[{UNSPACED}]|{LETTER}+", regex.V1)
JOINT = "|".join(
    (
        r"(?!(?<=\d).\d)[^\s\u2014\p{L}\p{N}]",  # don't, e-mail; but 3.5 is not 35
        r"\S(?=\d{3}|\d\d,\d{3})|(?<=\d) (?=\d{3}\b)",  # 1,000 and 1 000
        r"(?<=(?<!\S)[b-hj-np-xz]) |(?<=\b[a-z])\. ",  # e mail, U. S.; but "a part" is not "apart"
    )
)
COMPOUND = regex.compile(rf"[{UNSPACED}]|{LETTER}++(?:(?:{JOINT}){LETTER}++)*", regex.V1)


def words_of(text: str) -> list[str]:
    """Split at spaces and at all punctuation, so that "e-mail" is two words."""
    return WORD.findall(_plain(text))


def compounds_of(text: str) -> list[list[str]]:
    """Return the words of a text, grouped where they might as well be written as one."""
    compounds = COMPOUND.findall(_plain(text))
    return [[c] if c.isalnum() and c.isascii() else WORD.findall(c) for c in compounds]


@dataclass(frozen=True, slots=True)
class Letters:
    """A text with its words run together, and the offsets at which they met."""

    text: str
    breaks: list[int]
    """Where each word begins, and where the last one ends."""
    spaces: set[int]
    """The breaks that are not inside a compound."""

    @staticmethod
    def of(compounds: Iterable[list[str]]) -> "Letters":
        compounds = list(compounds)
        words = [word for compound in compounds for word in compound]
        spaces = accumulate(sum(map(len, compound)) for compound in compounds)
        return Letters("".join(words), [0, *accumulate(map(len, words))], set(spaces))

    def has_at(self, offset: int, phrase: "Letters") -> bool:
        """Tell whether a phrase begins at a break. Where either has a space, both must break."""
        if not self.text.startswith(phrase.text, offset):
            return False
        inside = {at - offset for at in self.spaces if offset < at < offset + len(phrase.text)}
        needed = {offset + at for at in phrase.spaces}
        return inside.issubset(phrase.breaks) and needed.issubset(self.breaks)


def _plain(text: str) -> str:
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", APOSTROPHES.sub("'", text)).casefold()
    return unicodedata.normalize("NFC", ACCENTS.sub("", decomposed).translate(PLAIN_LETTERS))
