"""Each format is read back by a parser that is not ours."""

import csv
import json
import shutil
from fractions import Fraction
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import av
import numpy as np
import opentimelineio as otio
import pycmx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from timecode import Timecode

from helpers import PLAYABLE
from ranet import Moment, RanetError, export_moments
from ranet.timecode import NTSC, Smpte
from ranet_resources import SAMPLE_VIDEO

QUERY = '=1+2 <i>"a" & b</i>, {\\an8} café --> x'
ADAPTERS = {"edl": "cmx_3600", "xml": "fcp_xml", "fcpxml": "fcpx_xml", "otio": "otio_json"}


def read_back(path, rate):
    kind = path.suffix[1:]
    options = {"rate": rate} if kind == "edl" else {}
    timeline = otio.adapters.read_from_file(str(path), ADAPTERS[kind], **options)
    return (timeline[0] if kind == "fcpxml" else timeline).video_tracks()[0].clone()


@settings(derandomize=True)
@given(
    st.sampled_from(
        [(30 * NTSC, True), (60 * NTSC, True), (30 * NTSC, False), (Fraction(25), False)]
    ),
    st.integers(0, 2_000_000),
)
def test_timecodes_agree_with_another_library(kind, count):
    smpte = Smpte(*kind)
    theirs = Timecode(f"{float(kind[0]):.4g}", frames=count + 1, force_non_drop_frame=not kind[1])
    assert smpte.label(count) == str(theirs)
    assert smpte.count(str(theirs)) == count


@pytest.mark.parametrize("kind", ADAPTERS)
def test_source_timecode_markers_and_the_last_frame(awkward, tmp_path, kind):
    video = shutil.copy(awkward[0] / "timecode.mov", tmp_path / "é #1 & <b> 50%.mov")
    moments = [Moment(video, 1, 2, 0.9, QUERY), Moment(video, 3.5, 9, 0.1, "second", "a note")]
    first, second = track = read_back(export_moments(moments, tmp_path / f"cut.{kind}")[0], 25)
    ranges = [clip.source_range for clip in (first, second)]
    hour = 3600 * 25
    assert [(r.start_time.value - hour, r.duration.value) for r in ranges] == [(25, 25), (88, 12)]
    assert track.duration().value == 37
    assert [clip.markers[0].name for clip in (first, second)] == [QUERY, "second: a note"]
    if kind == "edl":
        assert first.name == video.name
    else:
        address = first.media_reference.target_url
        assert (address if kind == "otio" else unquote(urlsplit(address).path)) == str(video)


def test_drop_frame_across_a_minute(awkward, tmp_path):
    moments = [Moment(awkward[0] / "timecode_drop_frame.mov", 1.001, 3.003, 1, "x")]
    paths = {kind: export_moments(moments, tmp_path / f"cut.{kind}")[0] for kind in ADAPTERS}
    with paths["edl"].open() as file:
        (edit,) = (edit for event in pycmx.parse_cmx3600(file).events for edit in event.edits)
    assert "FCM: DROP FRAME" in paths["edl"].read_text()
    assert (edit.source_in, edit.source_out) == ("00:00:59;00", "00:01:01;02")
    for kind in ("edl", "xml", "otio"):
        used = read_back(paths[kind], 30000 / 1001)[0].source_range
        assert (used.start_time.value, used.duration.value) == pytest.approx((1770, 60))
    # The FCPXML adapter rounds fractional rates down, so read those times directly.
    clip = ElementTree.parse(paths["fcpxml"]).find(".//asset-clip")
    times = [Fraction(clip.get(key)[:-1]) * 30 * NTSC for key in ("start", "duration")]
    assert (times, clip.get("tcFormat")) == ([1770, 60], "DF")


@pytest.mark.parametrize("name", PLAYABLE)
def test_no_timeline_runs_past_the_end(awkward, tmp_path, name):
    duration = awkward[1][name]["duration"]
    for kind in ("xml", "otio"):
        (path,) = export_moments([Moment(awkward[0] / name, 0, 99)], tmp_path / f"cut.{kind}")
        seconds = read_back(path, None)[0].source_range.duration.to_seconds()
        assert duration - 0.05 <= seconds <= duration + 0.002


def test_mixed_rates(awkward, tmp_path):
    moments = [Moment(SAMPLE_VIDEO, 1, 2), Moment(awkward[0] / "fps_120.mp4", 0.5, 1.5)]
    tree = ElementTree.parse(export_moments(moments, tmp_path / "cut.xml")[0])
    second = tree.findall(".//video/track/clipitem")[1]
    assert [second.findtext(tag) for tag in ("in", "out", "start", "end")] == [
        "12",
        "36",
        "24",
        "48",
    ]
    assert len(tree.findall(".//audio/track/clipitem")) == 1
    with pytest.raises(RanetError, match="one frame rate"):
        export_moments(moments, tmp_path / "cut.edl")


def test_text_stays_text_in_tables(tmp_path):
    moments = [Moment(SAMPLE_VIDEO, 61.5, 3700.25, 0.5, QUERY)]
    for name, file_format in (
        ("a.csv", None),
        ("b.csv", "losslesscut"),
        ("a.json", None),
        ("a.srt", None),
    ):
        export_moments(moments, tmp_path / name, file_format)
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["query"], row["end"]) == (f"'{QUERY}", "3700.250")
    rows = list(csv.reader((tmp_path / "b.csv").read_text().splitlines()))
    assert rows == [["Start", "End", "Name"], ["61.500", "3700.250", f"'{QUERY}"]]
    assert json.loads((tmp_path / "a.json").read_text())[0]["query"] == QUERY
    with av.open(tmp_path / "a.srt") as file:
        packet = next(file.demux())
        assert (packet.pts, packet.duration) == (61_500, 3_638_750)
        assert (
            packet.decode()[0].ass.decode().replace("\u2060", "").replace("\\{", "{").count("<i>")
            == 1
        )


def test_find_exports_and_plots_with_no_display(ranet, sample_home, tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.chdir(tmp_path)
    find = ("find", "a cat $\\frac$", "--top", 1)
    assert ranet(*find, "--export", "cut.otio", "--handles", 1, "--plot", "map.png")[0] == 0
    assert read_back(tmp_path / "cut.otio", None)[0].source_range.duration.to_seconds() == 8
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    ranet(*find, "--plot", "map.csv")
    table = np.loadtxt("map.csv", delimiter=",", skiprows=1)
    assert table[table[:, 2].argmax(), :2].tolist() == [18, 24]
    assert ranet(*find, "--export", "cut.doc")[0] == 2
