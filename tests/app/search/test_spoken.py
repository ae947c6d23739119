import json
import os
import shutil

import pytest

from ranet import Library
from ranet_resources import SAMPLE_VIDEO

LINES = [
    (5, 7, "The quarterly results are in,"),
    (7, 9, "AND they look good (near 50%)."),
    (12, 14, "Un café crème à Łódź, s'il vous plaît."),
    (19, 22, "Let us discuss the quarterly results."),
    (25, 27, "今日は東京タワーに行きます。"),
    (30, 32, "สวัสดีครับทุกคน"),
    (34, 35, "1999"),
    (36, 37, "42"),
]
SRT = "".join(
    f"{n}\n00:00:{a:02},000 --> 00:00:{b:02},000\n<i>{text}</i>\n\n"
    for n, (a, b, text) in enumerate(LINES, start=1)
)
VTT = "WEBVTT - made up\n\n" + "".join(
    f"cue-{a}\n00:{a:02}.000 --> 00:{b:02}.000 align:start\n<v Ann><00:{a:02}.100>"
    f"{text.replace(chr(39), '&#39;')}\n\nNOTE not said\n\n"
    for a, b, text in LINES
)
ASS = (
    "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
    "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
    "Comment: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,not said\n"
) + "".join(
    f"Dialogue: 0,0:00:{a:02}.00,0:00:{b:02}.00,Default,,0,0,0,,{{\\b1}}{text}\n"
    for a, b, text in LINES
)


@pytest.fixture
def video(sample_home, tmp_path):
    return shutil.copy(SAMPLE_VIDEO, tmp_path / "talk.mp4")


@pytest.fixture(scope="module")
def library(indexed_home, tmp_path_factory):
    folder = tmp_path_factory.mktemp("talk")
    (folder / "talk.srt").write_text(SRT, encoding="utf-8")
    (folder / "talk.en.vtt").write_text(VTT, encoding="utf-8")
    with Library(shutil.copytree(indexed_home, folder / "home")) as library:
        library.add(shutil.copy(SAMPLE_VIDEO, folder / "talk.mp4"))
        yield library


def spans(result):
    return [(moment.start_seconds, moment.end_seconds) for moment in result]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [("talk.SRT", SRT), ("talk.en.vtt", VTT), ("Talk.ass", ASS)],
    ids=["srt", "vtt", "ass"],
)
def test_sidecars_as_people_save_them(video, name, text, encoding):
    video.with_name(name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    with Library() as library:
        assert library.add(video)[0].warning is None
        assert [
            (n.start_seconds, n.end_seconds, n.text) for n in library.transcript(video)
        ] == LINES


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"QUARTERLY results"', [(5, 7), (19, 22)]),
        ("“results are in and they look”", [(5, 9)]),
        ("they look good", [(7, 9)]),
        ('"AND they"', [(7, 9)]),
        ('"(near 50%)*"', [(7, 9)]),
        ('"cafe creme a lodz s’il"', [(12, 14)]),  # noqa: RUF001
        ("「東京タワー」", [(25, 27)]),
        ('"ครับ"', [(30, 32)]),
        ('"quarterly results" "look good"', [(5, 7), (19, 22)]),
        ('a cat "quarterly results"', [(19, 22)]),
        ('a rocket "quarterly results', [(5, 7)]),
    ],
)
def test_spoken_hits(library, query, expected):
    result = library.find(query)
    assert result.found
    assert (
        spans(moment for moment in result if moment.text)
        == expected
        == spans(result)[: len(expected)]
    )


@pytest.mark.parametrize(
    "query", ['"results quarterly"', '"cat" OR "results"', '"not said"', "NOT ^*:"]
)
def test_words_that_are_not_said(library, query):
    assert not library.find(query, only="speech").moments
    assert not library.find(f'"{query.replace(chr(34), "")}"').found


def test_speech_alone_takes_words_in_any_order(library):
    assert spans(library.find("results discuss", only="speech")) == [(19, 22)]


@pytest.mark.parametrize(("query", "said"), [("a cat", [(1, 2)]), ("a cup of coffee", [])])
def test_subtitles_leave_picture_results_unchanged(video, sample_library, query, said):
    video.with_suffix(".srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nLook, a cat!\n")
    with Library() as library:
        library.add(video)
        before, after = sample_library.find(query), library.find(query, video, top=5 + len(said))
    assert [m.span for m in after if m.source == "speech"] == said
    pictures = [(m.span, m.score) for m in after if m.source == "picture"]
    assert (pictures, after.match) == ([(m.span, m.score) for m in before], before.match)


def test_an_edited_or_deleted_sidecar_is_picked_up(ranet, video):
    (sidecar := video.with_suffix(".srt")).write_text(SRT, encoding="utf-8")
    (hit, _) = json.loads(ranet("find", '"quarterly"', video, "--json")[1])["moments"]
    assert hit == {"video": str(video), "start": 5, "end": 7, "score": 1, "text": LINES[0][2]}
    sidecar.write_text(SRT.replace("quarterly", "half-year"), encoding="utf-8")
    os.utime(sidecar, (0, 1))
    assert "spoken: The half-year results" in ranet("find", '"half year"')[1]
    sidecar.unlink()
    assert not json.loads(ranet("find", '"half year"', "--only", "speech", "--json")[1])["found"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"Just notes.", "not SRT"), (SRT.encode("cp1252", "ignore"), "UTF-8")],
)
def test_an_unreadable_sidecar_does_not_stop_the_picture_search(ranet, video, data, cause):
    video.with_suffix(".srt").write_bytes(data)
    status, out, err = ranet("find", "a cat", video)
    assert (status, "1. 0:18.0" in out) == (0, True)
    assert "talk.srt" in err
    assert cause in err


def test_another_videos_sidecar_is_left_to_it(video):
    shutil.copy(video, video.with_name("talk.2.mp4"))
    video.with_name("talk.2.srt").write_text(SRT, encoding="utf-8")
    with Library() as library:
        library.add(video)
        assert library.transcript(video) == []


def test_embedded_subtitles(stand_in, awkward):
    video, facts = awkward[0] / "subtitles.mkv", awkward[1]["subtitles.mkv"]
    with Library() as library:
        library.add(video)
        lines = [[n.start_seconds, n.end_seconds, n.text] for n in library.transcript(video)]
    assert lines == facts["subtitles"]
