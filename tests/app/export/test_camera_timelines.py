"""Timelines say what a camera's file holds: its channels, reel, timecode and picture."""

import csv
import os
import sys
from dataclasses import replace
from fractions import Fraction
from xml.etree import ElementTree

import opentimelineio as otio
import pycmx
import pytest

from camera_files import patch, set_timecode_track, write_camera, write_sony
from feature_extractors.video.smpte import NTSC
from helpers import write_raw
from ranet import Library, Moment, RanetError, export_moments
from ranet.export import TIMELINES
from ranet.export.media import Media
from ranet.export.timeline import Cut, Timeline

SOUND_TRACKS = "sequence/media/audio/track"


@pytest.fixture
def export(tmp_path):
    """Export 0.2 to 0.8 s of some videos, and return the file as another parser reads it."""

    def run(name, *videos, **how):
        moments = [Moment(video, 0.2, 0.8) for video in videos]
        (path,) = export_moments(moments, tmp_path / "cut", name, **how)
        if name == "otio":
            return otio.adapters.read_from_file(str(path), "otio_json")
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            if name == "edl":
                return [event.edits[0] for event in pycmx.parse_cmx3600(file).events]
            return list(csv.DictReader(file)) if name == "csv" else ElementTree.parse(path)

    return run


def texts(tree, path):
    return [element.text for element in tree.findall(path)]


def seconds(element, name):
    return Fraction(element.get(name).removesuffix("s"))


def test_every_channel_of_mixed_videos_has_its_place(export, tmp_path):
    layouts = {"a.mxf": ["mono"] * 4, "b.mov": ["mono", "stereo"], "c.mov": ["5.1"], "d.mov": []}
    videos = [write_camera(tmp_path / name, sounds=own) for name, own in layouts.items()]

    tree = export("premiere", *videos)
    tracks = tree.findall(SOUND_TRACKS)
    laid = [
        " ".join(c.findtext("name")[0] + c.findtext("sourcetrack/trackindex") for c in clips)
        for clips in (track.findall("clipitem") for track in tracks)
    ]
    assert laid == ["b2", "b3", "a1 b1 c1", "a2 c2", "a3 c3", "a4 c4", "c5", "c6"]
    assert [track.get("premiereTrackType") for track in tracks] == ["Stereo"] * 2 + ["Mono"] * 6
    assert texts(tree, ".//file//channelcount") == list("1111126")
    for link in tree.iter("link"):
        kind, track, clip = (link.findtext(tag) for tag in ("mediatype", "trackindex", "clipindex"))
        linked = tree.find(f"sequence/media/{kind}/track[{track}]/clipitem[{clip}]")
        assert linked.get("id") == link.findtext("linkclipref")
    assert len(tree.findall(".//link")) == 5 * 5 + 4 * 4 + 7 * 7
    assert texts(export("xml", *videos), ".//file//channelcount") == list("436")

    assets = export("fcpxml", *videos).iter("asset")
    declared = [(asset.get("audioSources"), asset.get("audioChannels")) for asset in assets]
    assert declared == [("4", "4"), ("2", "3"), ("1", "6"), (None, None)]

    asked = [sorted(edit.channels.channels) for edit in export("edl", *videos)]
    assert asked == [[1, 2, 3, 4], [1, 2, 3], [1, 2, 3, 4], []]

    tracks = export("otio", *videos).audio_tracks()
    names = ["".join(item.name[:1] or "-" for item in track) for track in tracks]
    assert names == ["--c-", "-b--", "ab--", "a---", "a---", "a---"]
    channels = [dict(each) for each in tracks[1][1].metadata["Resolve_OTIO"]["Channels"]]
    assert channels == [{"Source Channel ID": n, "Source Track ID": 1} for n in (0, 1)]


@pytest.mark.parametrize(("sounds", "channels"), [(["mono", "stereo"], 1), (["stereo"], 2)])
def test_a_track_that_cannot_be_decoded(export, tmp_path, sounds, channels):
    video = patch(write_camera(tmp_path / "a.mov", sounds=sounds), b"sowt", -4, "4s", b"zzzz")
    asset = export("fcpxml", video).find(".//asset")
    assert (asset.get("audioSources"), asset.get("audioChannels")) == (
        str(len(sounds)),
        str(channels),
    )
    assert len(export("xml", video).findall(f"{SOUND_TRACKS}/clipitem")) == channels


def written(name, media, **changes):
    """Return the XML for a video that is described otherwise than its file."""
    media = replace(media, info=replace(media.info, **changes))
    return ElementTree.fromstring(
        TIMELINES[name](Timeline.of("", [Cut(media, Moment(media.path, 0, 1))]))
    )


def test_another_language_is_laid_out_but_switched_off(tmp_path):
    media = Media.probe(write_camera(tmp_path / "a.mov", sounds=["stereo"] * 2))
    tracks = tuple(replace(t, is_heard=n == 1) for n, t in enumerate(media.info.sound_tracks))
    enabled = texts(written("xml", media, sound_tracks=tracks), f"{SOUND_TRACKS}/clipitem/enabled")
    assert enabled == ["FALSE", "FALSE", "TRUE", "TRUE"]
    sources = written("fcpxml", media, sound_tracks=tracks).iter("audio-channel-source")
    assert [(s.get("srcCh"), s.get("active")) for s in sources] == [("1, 2", "0"), ("3, 4", "1")]


@pytest.mark.parametrize(
    ("size", "aspect", "fields", "name", "is_wide"),
    [
        ((1440, 1080), Fraction(4, 3), "upper", "HD-(1440x1080)", "FALSE"),
        ((720, 576), Fraction(64, 45), "lower", "PAL-601", "TRUE"),
        ((720, 480), Fraction(10, 11), "lower", "NTSC-601", "FALSE"),
        ((720, 576), Fraction(2), "upper", None, None),
    ],
)
def test_pixel_aspect_and_field_order(tmp_path, size, aspect, fields, name, is_wide):
    media = Media.probe(write_camera(tmp_path / "a.mov", 2, size, aspect=aspect))
    stored = replace(media.info.stored, field_order=fields)
    picture = written("xml", media, stored=stored).find(".//file//samplecharacteristics")
    tags = ("width", "pixelaspectratio", "anamorphic", "fielddominance")
    assert [picture.findtext(tag) for tag in tags] == [str(size[0]), name, is_wide, fields]
    tree = written("fcpxml", media, stored=stored)
    own = tree.find(f".//format[@id='{tree.find('.//asset').get('format')}']").attrib
    assert (int(own["width"]), own["fieldOrder"]) == (size[0], f"{fields} first")
    assert Fraction(int(own["paspH"]), int(own["paspV"])) == aspect
    assert written("premiere", media).find(".//filter") is None


@pytest.mark.parametrize(
    ("turn", "size", "motion"),
    [
        (None, None, []),
        (None, (32, 32), ["50", "0"]),
        ((-90,), None, ["100", "90"]),
        ((90,), (1920, 1080), ["1687.5", "-90"]),
        ((180,), None, ["100", "180"]),
        ((0, True), None, []),
    ],
)
def test_only_premiere_is_told_to_turn_and_scale(export, tmp_path, turn, size, motion):
    video = write_camera(tmp_path / "a.mov", turn=turn)
    assert texts(export("premiere", video, size=size), ".//parameter/value") == motion
    tree = export("xml", video, size=size)
    assert tree.find(".//filter") is None
    frame = tuple(int(tree.findtext(f".//format//{side}")) for side in ("width", "height"))
    assert frame == (size or ((48, 64) if turn == (-90,) else (64, 48)))


def test_reels(export, tmp_path):
    reels = ["A001 <day 1>", "A001 <day 2>", "A001__da", "BL", ""]
    videos = [
        write_camera(tmp_path / f"{n}.mov", timecode="01:00:00:00", reel_name=reel)
        for n, reel in enumerate(reels)
    ]
    assert texts(export("xml", *videos), ".//timecode/reel/name") == reels[:4]
    assert [md.get("value") for md in export("fcpxml", *videos).iter("md")] == reels[:4]
    clips = export("otio", *videos).video_tracks()[0]
    assert [clip.metadata.get("cmx_3600", {}).get("reel", "") for clip in clips] == reels
    short = [edit.source for edit in export("edl", *videos)]
    assert short == ["A001__d2", "A001__d3", "A001__da", "BL2", "AX"]


def test_each_editor_gets_the_timecode_that_it_sees(export, tmp_path):
    sony = write_sony(tmp_path / "sony.mov", 50)
    half = write_camera(tmp_path / "half.mov", 50, timecode="00:00:00:00")
    videos = sony, set_timecode_track(half, 90_020, 0, 25, 1, 25)
    starts = [seconds(clip, "start") for clip in export("fcpxml", *videos).iter("asset-clip")]
    assert starts == [Fraction("0.2"), 3601]
    tree = export("xml", *videos)
    assert texts(tree, ".//file/timecode/string") == ["14:09:42:20", "01:00:00:20"]
    assert texts(tree, ".//file/timecode/rate/timebase") == ["50", "25"]
    spans = [("14:09:42:30", "14:09:43:10"), ("01:00:01:00", "01:00:01:30")]
    assert [(edit.source_in, edit.source_out) for edit in export("edl", *videos)] == spans
    assert [(row["timecode_in"], row["timecode_out"]) for row in export("csv", *videos)] == spans


def test_a_chosen_rate(export, tmp_path):
    videos = [
        write_camera(tmp_path / f"{n}.mov", r) for n, r in enumerate((25, 50, 24 * NTSC, 100))
    ]
    tree = export("fcpxml", *videos, rate=25, size="1280x720")
    assert tree.find(".//format").attrib == {
        "id": "r1",
        "frameDuration": "1/25s",
        "width": "1280",
        "height": "720",
    }
    conformed = [[c.attrib for c in clip.iter("conform-rate")] for clip in tree.iter("asset-clip")]
    fixed = {"scaleEnabled": "0"}
    assert conformed == [[], *([fixed | {"srcFrameRate": r}] for r in ("50", "23.98")), [fixed]]
    assert [25 * seconds(clip, "offset") for clip in tree.iter("asset-clip")] == [0, 15, 30, 45]
    duration = export("otio", *videos, rate="25").duration()
    assert (duration.value, duration.rate) == (60, 25)
    for rate in ("29.97", 29.97, 30 * NTSC, "30000/1001"):
        assert texts(export("xml", videos[0], rate=rate), "sequence/rate/*") == ["30", "TRUE"]
    assert [e.source_out for e in export("edl", *videos[:2], rate=25)] == ["00:00:00:20"] * 2
    with pytest.raises(RanetError, match="at 25 frames a second, not 30"):
        export("edl", videos[0], rate=30)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *((("--rate", r), "frame rate") for r in ("0", "-25", "27", "nan", "1/0", "1e99999999")),
        *((("--size", s), "size") for s in ("1920", "0x0", "1920x1080x3", "99999x1080", "1.5x2")),
        (("--rate", "25", "--format", "csv"), "go with"),
    ],
)
def test_a_bad_size_or_rate_is_refused_before_indexing(ranet, home, tmp_path, options, cause):
    status, _, err = ranet("find", "a dog", tmp_path, "--export", tmp_path / "a.xml", *options)
    assert (status, cause in err, home.exists()) == (2, True, False)


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems' names are always Unicode.")
def test_names_stay_exact(export, tmp_path):
    name = os.fsdecode(b"caf\xe9") + "  9.41\u202fAM.mov"
    video = write_camera(tmp_path / "a.mov").rename(tmp_path / name)
    assert export("csv", video)[0]["video"] == str(video)
    assert export("edl", video)[0].clip_name == name
    assert export("xml", video).findtext(".//pathurl").endswith("caf%E9%20%209.41%E2%80%AFAM.mov")
    assert export("otio", video).video_tracks()[0][0].media_reference.target_url == video.as_uri()


def test_a_table_needs_no_readable_video(export, tmp_path):
    (tmp_path / "text.mp4").write_text("no video")
    rows = export("csv", tmp_path / "text.mp4", tmp_path / "gone.mp4", tmp_path)
    assert [list(row.values())[1:] for row in rows] == [["0.200", "0.800", "0.000", *[""] * 4]] * 3


def test_what_an_example_found_is_no_sentence_to_learn(stand_in, tmp_path):
    library = Library()
    library.add(video := write_raw(tmp_path / "a.y4m", 50))
    found = library.find_like(Moment(video, 0, 1))[0]
    for query, by_example in (("like my logo", True), (found.query, False), ("like a cat", False)):
        library.kept.put(replace(found, query=query, by_example=by_example))
    (labels,) = export_moments([found, *library.kept.all().values()], tmp_path / "a.jsonl")
    assert [line.split('"')[7] for line in labels.read_text().splitlines()] == ["like a cat"]
    with pytest.raises(RanetError, match="nothing to learn"):
        export_moments([found], tmp_path / "b.jsonl")


def test_a_query_with_no_map_does_not_stop_the_export(ranet, stand_in, tmp_path):
    (tmp_path / "a.srt").write_text("1\n00:00:00,100 --> 00:00:00,900\nThe results are in\n")
    video, outputs = write_raw(tmp_path / "a.y4m", 50), [tmp_path / "a.xml", tmp_path / "a.png"]
    options = "--export", outputs[0], "--plot", outputs[1], "--rate", 50, "--size", "640x480"
    status, _, err = ranet("find", '"results are in"', video, *options)
    assert (status, "no score map" in err) == (1, True)
    tree = ElementTree.parse(outputs[0])
    assert [tree.findtext(f".//format//{tag}") for tag in ("timebase", "width")] == ["50", "640"]
