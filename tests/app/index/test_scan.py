"""Which of a folder's files are footage."""

import json
import sys

import av
import numpy as np
import pytest

from helpers import caught_up, states, write_raw
from ranet import Library
from ranet.index.scan import videos_under

LEFT_OUT = """
$RECYCLE.BIN/S-1-5-21/$R01.mp4
RECYCLER/S-1-5-21/Dc1.mp4
.Trashes/501/a.mp4
Trash/files/a.mp4
Trash/info/a.trashinfo
#recycle/a.mp4
#snapshot/GMT-2024/a.mp4
@Recycle/a.mp4
@Recently-Snapshot/a.mp4
@eaDir/a.mp4/SYNOPHOTO_FILM_M.mp4
app/node_modules/demo/a.mp4
Adobe Premiere Pro Video Previews/Cut.PRV/Rendered.mpeg
CacheClip/1/a.mov
Avid MediaFiles/MXF/1/a.mxf
Cut.fcpbundle/Day/Render Files/High Quality Media/a.mov
Cut.fcpbundle/Day/Transcoded Media/Proxy Media/beach.mov
kdenlive/1700000000000/preview/25.mp4
edit/proxy/0123456789abcdef0123456789abcdef.mkv
shoot/Proxies/A001_Proxy.mov
shoot/ProxyMedia/day/A001.mov
M4ROOT/SUB/C0001S03.MP4
DCIM/GL010001.LRV
DCIM/DJI_0001.LRF
DCIM/LRV_20240101_100000_11_001.insv
"""
FOOTAGE = """
Cut.fcpbundle/Day/Original Media/beach.mov
shoot/day/A001.mov
M4ROOT/CLIP/C0001.MP4
DCIM/GX010001.MP4
DCIM/DJI_0001.MP4
DCIM/VID_20240101_100000_00_001.insv
DCIM/GL010002.LRV
other card/SUB/C0001S03.MP4
other card/DJI_0001.LRF
shoot/Proxies/A002_Proxy.mov
shoot/Proxies/A001 interview.mov
raw/Proxy/B001.mp4
Recycled/bottles.mp4
films/Trash/landfill.mp4
Render Files/final.mov
Preview/trailer.mp4
Cache/geocaching.mp4
lessons/nginx.mp4
lessons/nginx proxy.mp4
lessons/sub/nginx.mp4
"""


def found(folder):
    return sorted(video.relative_to(folder).as_posix() for video in videos_under(folder))


def test_clutter_is_left_out_and_footage_is_not(tmp_path):
    for name in [*filter(None, (LEFT_OUT + FOOTAGE).splitlines()), "raw/B001.braw"]:
        write_raw(tmp_path / name, 0)
    assert found(tmp_path) == sorted(FOOTAGE.strip().splitlines())
    assert found(tmp_path / "#recycle") == ["a.mp4"]
    assert found(tmp_path / "M4ROOT" / "SUB") == ["C0001S03.MP4"]


def test_source_code_is_told_from_video_by_its_contents(tmp_path):
    for name, data in {
        "index.ts": b"Get()\n" * 99,
        "empty.d.ts": b"",
        "wide.mts": "let x".encode("utf-16"),
        "go.mod": b"module x\n",
        "tune.mod": bytes(1080) + b"M.K.",
        "00001.MTS": b"\0\0\0\0G@\0\x10",
        "MOV001.MOD": b"\0\0\1\xba",
        "damaged.ts": bytes(999),
    }.items():
        (tmp_path / name).write_bytes(data)
    assert found(tmp_path) == ["00001.MTS", "MOV001.MOD", "damaged.ts"]
    (tmp_path / "empty.d.ts").write_bytes(b"G@\0\x10")
    assert "empty.d.ts" in found(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="Links need privileges there.")
@pytest.mark.parametrize(
    ("name", "expected"),
    [("2024", ["2024/a.mp4", "all/2025/b.mp4"]), ("old", ["all/2024/a.mp4", "all/2025/b.mp4"])],
)
def test_links_that_overlap_give_each_video_once(tmp_path, name, expected):
    write_raw(tmp_path / "disk/2024/a.mp4", 0), write_raw(tmp_path / "disk/2025/b.mp4", 0)
    (footage := tmp_path / "footage").mkdir()
    (footage / name).symlink_to("../disk/2024")
    (footage / "all").symlink_to("../disk")
    (tmp_path / "disk/2025/back").symlink_to(footage)
    assert found(footage) == expected


def test_raw_streams_are_indexed(library, tmp_path):
    kinds = {"a.264": ("h264", "libx264"), "b.ivf": ("ivf", "libvpx"), "c.360": ("mp4", "mpeg4")}
    for name, (container, codec) in kinds.items():
        with av.open(str(tmp_path / name), "w", container) as out:
            stream = out.add_stream(codec, 25, width=32, height=32)
            for shade in range(50):
                frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), shade, np.uint8))
                out.mux(stream.encode(frame))
            out.mux(stream.encode(None))
    durations = {r.video.name: r.duration_seconds for r in library.add(tmp_path)}
    assert durations == pytest.approx(dict.fromkeys(kinds, 2))


@pytest.mark.parametrize("name", ["CacheClip", "Proxies"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_named_folder_is_watched_inside_one_that_leaves_it_out(library, folder, name, step):
    write_raw(folder / name / "a.y4m", 1)
    library.enqueue([folder, folder / name][::step])
    write_raw(folder / name / "z.y4m", 2)
    library.refresh()
    assert [v.video.name for v in library.listing().videos if name in v.video.parts] == [
        "a.y4m",
        "z.y4m",
    ]


def test_what_was_indexed_stays_and_failed_source_code_goes(library, folder):
    library.add(write_raw(folder / "CacheClip" / "old.y4m", 1))
    (code := folder / "index.ts").write_text("let x")
    assert [result.status for result in library.add_each([code])] == ["failed"]
    library.enqueue([folder])
    assert caught_up(library) == dict.fromkeys(
        ["a.y4m", "old.y4m", "private.y4m", "z.y4m"], "ready"
    )


def test_formats_that_cannot_be_read_are_counted(ranet, library, folder):
    for name in ("raw/A.braw", "raw/B.BRAW", "raw/C.RDC/C_001.R3D", "#recycle/D.braw"):
        write_raw(folder / name, 0)
    counted = "(2 .braw, 1 .r3d)"
    status, out, err = ranet("index", folder, "--json")
    warnings = [counted in json.loads(line).get("warning", "") for line in out.splitlines()]
    assert (status, warnings, err.count(counted)) == (0, [False, False, True], 1)
    for command in (["library", "list"], ["index"], ["find", "anything"]):
        assert ranet(*command)[2].count(counted) == 1
    assert library.find("anything", folder / "day 2").notes == ()
    (alone,) = library.add(folder / "raw")
    assert (alone.status, counted in alone.error) == ("failed", True)

    (folder / "raw" / "A.braw").unlink()
    states(library), (revision := library.revision()), states(library)
    assert "(1 .braw, 1 .r3d)" in library.listing().notes[0]
    assert library.revision() == revision
    library.remove(folder / "raw")
    assert states(library) and Library().listing().notes == ()
