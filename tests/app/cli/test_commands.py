import json

import pytest

from ranet.timecode import format_time
from ranet_resources import SAMPLE_VIDEO


def test_find_reads_queries_as_windows_saves_them(ranet, sample_home, tmp_path):
    queries = tmp_path / "queries.txt"
    queries.write_bytes("\ufeffA Cat\r\n\r\n  eine Tasse Kaffee \r\n".encode())
    status, out, _ = ranet("find", "--queries", queries, SAMPLE_VIDEO, "--json", "--top", 2)
    cat, coffee = map(json.loads, out.splitlines())
    assert (status, cat["query"], cat["found"], len(cat["moments"])) == (0, "A Cat", True, 2)
    assert list(cat["moments"][0]) == ["video", "start", "end", "score"]
    assert cat["moments"][0]["video"] == str(SAMPLE_VIDEO)
    assert coffee["moments"][0]["start"] == pytest.approx(28, abs=1)


def test_index_reports_every_file(ranet, warm_home, awkward, monkeypatch):
    monkeypatch.chdir(awkward[0])
    names = ["one_frame.mp4", "bad_empty.mp4", "-leading-dash.mp4", "one_frame.mp4"]
    status, out, err = ranet("index", "--json", "--", *names)
    lines = [json.loads(line) for line in out.splitlines()]
    assert status == 1
    assert [line["status"] for line in lines] == ["indexed", "failed", "indexed", "unchanged"]
    assert [line["duration"] for line in lines] == [0.04, None, 4, 0.04]
    assert lines[1]["error"] in err

    status, out, _ = ranet("find", "a chequered pattern", "one_frame.mp4", "--json")
    assert [(m["start"], m["end"]) for m in json.loads(out)["moments"]] == [(0, 0.04)]


@pytest.mark.parametrize(
    ("arguments", "expected_status", "message"),
    [
        (["find"], 2, "say what to look for"),
        (["find", "a cat", "--top", "0"], 2, "--top"),
        (["fnid", "a cat"], 2, "neither a command nor a file"),
        (["find", "a cat"], 1, "Nothing in the library is indexed"),
        (["find", "a cat", "absent.mp4"], 1, "absent.mp4: No such file"),
        (["find", "--queries", "absent.txt"], 1, "absent.txt: No such file"),
        (["find", "a cat", "--model", "other"], 1, "no model called 'other'"),
    ],
)
def test_mistakes_get_a_message(ranet, arguments, expected_status, message):
    status, out, err = ranet(*arguments)
    assert (status, out) == (expected_status, "")
    assert message in err


def test_with_no_display_it_searches_the_sample(ranet, sample_home, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    status, out, err = ranet()
    assert status == 0
    assert "no display" in err
    assert "1. 0:18.0 to 0:24.0" in out


@pytest.mark.parametrize(
    ("seconds", "text"), [(0, "0:00.0"), (59.96, "1:00.0"), (83.5, "1:23.5"), (3723, "1:02:03.0")]
)
def test_time_codes(seconds, text):
    assert format_time(seconds) == text
