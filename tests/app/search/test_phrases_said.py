"""How a query's words meet the words that are said."""

import pytest

from feature_extractors.speech import Line
from ranet.search.request import split_quotes
from ranet.search.spoken import find_spoken
from ranet.store.words import TRANSCRIPT, Track, WordStore

ALIKE = [
    ["I don't know", "I dont know", "I don\u2019t know", "I don\u02bct know", "I don\u00b4t know"],
    ["an e-mail came", "an email came", "an e mail came"],
    ["the U.S. army", "the US army", "the U. S. army"],
    ["just 1,000 miles", "just 1000 miles", "just 1 000 miles", "just 1.000 miles"],
    ["a well-known fact", "a well known fact"],
    [
        "O'Brien's x-ray isn't well-lit",
        "obriens x ray isnt well lit",
        "OBrien's xray isn't well lit",
    ],
    ["version 3.5 now"],
    ["version 35 now"],
    ["it came apart"],
    ["it came a part"],
    ["he is not able"],
    ["he is notable"],
]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = WordStore(tmp_path_factory.mktemp("words"))
    texts = [text for group in ALIKE for text in group]
    store.put(Track("a", b"a.srt"), [Line(9 * n, 9 * n + 2, text) for n, text in enumerate(texts)])
    return store


@pytest.mark.parametrize("group", ALIKE, ids=lambda group: group[0])
def test_punctuation_inside_a_word_does_not_matter(store, group):
    for query in group:
        assert [hit.text for hit in find_spoken(store, [query], ["a"], 99, False)] == group


@pytest.mark.parametrize(
    ("query", "is_loose", "group"),
    [("known", False, 4), ("came email", True, 1), ("obrien", False, 5)],
)
def test_parts_of_compounds_and_words_in_any_order(store, query, is_loose, group):
    expected = [text for text in ALIKE[group] if not text.startswith("obriens")]
    assert [hit.text for hit in find_spoken(store, [query], ["a"], 99, is_loose)] == expected


def test_a_transcribed_compound_is_found_at_its_own_time(tmp_path):
    words = ((1, 2, " Send"), (2, 3, " 1"), (3, 4, ",000"), (4, 5, " e"), (5, 6, "-mails"))
    (store := WordStore(tmp_path)).put(
        Track("a", TRANSCRIPT), [Line(1, 6, "Send 1,000 e-mails", words)]
    )
    found = [find_spoken(store, [query], ["a"], 5, False) for query in ("1000", "emails")]
    assert [hit.span for (hit,) in found] == [(1.9, 6), (3.9, 6)]


def test_a_common_phrase_hides_no_hit(tmp_path):
    store, thanks = WordStore(tmp_path), [Line(n, n + 1, "thank you") for n in range(1100)]
    store.put(Track("a", b"a.srt"), thanks)
    store.put(Track("b", b"b.srt"), [*thanks, Line(2000, 2002, "thank you for the long budget")])
    for phrases in (["budget", "thank you"], ["thank you", "budget"]):
        (hit,) = find_spoken(store, phrases, ["a", "b"], 5, False)
        assert (hit.video_id, hit.span) == ("b", (2000, 2002))
    assert len(find_spoken(store, ["thank you"], ["a", "b"], 1000, False)) == 1000


@pytest.mark.parametrize(
    ("query", "phrases"),
    [
        ('a 27" or 32" screen', []),
        ("a 27” or 32“ screen", []),
        ("""a man of 5'10" and one of 6'2\"""", []),
        ('a 3½" disk by a 5¼" one', []),
        ('"route 66"', ["route 66"]),
        ("“route 66” on a 27” screen", ["route 66"]),
        ('a 27" screen "route 66" "drive 55"', ["route 66", "drive 55"]),
        ('"the 27" or 32" screen"', ['the 27" or 32" screen']),
        ('a 27" screen "still typing', ["still typing"]),
    ],
)
def test_inch_marks_are_not_quotes(query, phrases):
    described, found = split_quotes(query)
    assert found == phrases
    assert phrases or described == query
