"""Splitting text into the words that are compared, whatever their case, accents or script."""

import unicodedata

import regex

ACCENTS = regex.compile(r"[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0655\p{Cf}]")
PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})  # noqa: RUF001
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# In scripts that have no spaces, or that join particles to words, each character is a word.
WORD = regex.compile(rf"[{UNSPACED}]|[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+", regex.V1)


def words_of(text: str) -> list[str]:
    bare = ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(PLAIN_LETTERS)
    return WORD.findall(unicodedata.normalize("NFC", bare))
