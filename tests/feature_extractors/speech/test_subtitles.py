"""Subtitles as people really have them, beside a video and inside it."""

from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest

from feature_extractors.speech.subtitles import read_embedded, read_sidecar
from feature_extractors.video.reader import read_info
from ranet_core import RanetError


def write_subtitled(path, cues=(), codec="subrip", seconds=20):
    """Write a video with a track of cues, each a start, an end and a packet's bytes."""
    with av.open(str(path), "w") as out:
        video = out.add_stream("mpeg4", 1, width=16, height=16)
        track = out.add_mux_stream(codec, time_base=Fraction(1, 1000)) if cues else None
        for start, end, data in cues:
            packet = av.Packet(data)
            packet.stream, packet.time_base = track, Fraction(1, 1000)
            packet.pts = packet.dts = round(1000 * start)
            packet.duration = round(1000 * (end - start))
            out.mux(packet)
        for _ in range(seconds):
            out.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))))
        out.mux(video.encode(None))
    return path


def srt(cues):
    def clock(seconds):
        return f"{seconds // 3600:02.0f}:{seconds // 60 % 60:02.0f}:{seconds % 60:06.3f}"

    blocks = (f"{n}\n{clock(a)} --> {clock(b)}\n{text}\n" for n, (a, b, text) in enumerate(cues, 1))
    return "\n".join(blocks)


def in_turn(*texts, seconds=2):
    return [(n * seconds, (n + 1) * seconds, text) for n, text in enumerate(texts)]


def starts(track):
    return [(round(line.start_seconds, 2), line.text) for line in track.lines]


@pytest.fixture(scope="module")
def beside(tmp_path_factory):
    """Read a text as the sidecar of a video of 20 seconds."""
    video = write_subtitled(tmp_path_factory.mktemp("subtitled") / "talk.mkv")
    info, sidecar = read_info(video), video.with_suffix(".srt")

    def read(text, timecode=""):
        sidecar.write_text(text, encoding="utf-8")
        camera = replace(info.camera, timecode=timecode)
        return read_sidecar(sidecar, video, replace(info, camera=camera, frame_rate=Fraction(25)))

    return read


@pytest.fixture(params=["sidecar", "embedded"])
def said(request, beside, tmp_path):
    def read(cues):
        if request.param == "sidecar":
            tracks = [beside(srt(cues))]
        else:
            video = write_subtitled(tmp_path / "a.mkv", [(a, b, t.encode()) for a, b, t in cues])
            tracks = read_embedded(video, read_info(video))
        assert not any(track.problem for track in tracks)
        return [line for track in tracks for line in starts(track)]

    return read


A, B, C = "today we bake a loaf of", "sourdough bread in a cast", "iron pot with the lid on"


def automatic(*lines):
    """Each line arrives under the one before, and then moves up in a cue of 10 ms."""
    for n, line in enumerate(lines):
        yield 2 * n, 2 * n + 1.99, f"{lines[n - 1] if n else ' '}\n{line}"
        yield 2 * n + 1.99, 2 * n + 2, f"{line}\n "


SUNG = ["<u>row</u> your boat", "row <u>your</u> boat", "row your <u>boat</u>"]
ROLLING = {
    "automatic": (list(automatic(A, B, C)), [(0, A), (2, B), (4, C)]),
    "automatic, said twice": (list(automatic(A, A, B, B)), [(0, A), (2, A), (4, B), (6, B)]),
    "three rows roll up": (
        in_turn(A, f"{A}\n{B}", f"{A}\n{B}\n{C}", f"{B}\n{C}\n{C}", f"{C}\n{C}\nDone"),
        [(0, A), (2, B), (4, C), (6, C), (8, "Done")],
    ),
    "they roll up after pauses": (
        [(0, 1, A), (3, 4, f"{A}\n{B}"), (9, 10, f"{B}\n{C}")],
        [(0, A), (3, B), (9, C)],
    ),
    "a row has its own cue": (
        [(0, 2, A), (2, 4, A), (2, 4, B), (4, 6, B), (4, 6, C)],
        [(0, A), (2, B), (4, C)],
    ),
    "painted on": (
        in_turn("OP", "OPEN TH", "OPEN THE GATE", "OPEN THE GATE\nNO", "NOW", "SHUT", "SHUT IT"),
        [(0, "OPEN THE GATE"), (6, "NOW"), (10, "SHUT IT")],
    ),
    "one row slides": (
        in_turn(f"{A} {B}", f"{B} {C}", f"{C} and wait"),
        [(0, f"{A} {B}"), (2, C), (4, "and wait")],
    ),
    "karaoke, sung twice": (in_turn(*SUNG, *SUNG), [(0, "row your boat"), (6, "row your boat")]),
    "drawn for each frame": (in_turn(*[A] * 9, seconds=0.04), [(0, A)]),
}


@pytest.mark.parametrize(("cues", "expected"), ROLLING.values(), ids=ROLLING)
def test_rolling_captions_count_once(said, cues, expected):
    assert said(cues) == expected


@pytest.mark.parametrize(
    "texts",
    [
        ["No.", "No.", "No.", "Never."],
        [A, A],
        ["I think", "I think we should go", "Why?", "It is late."],
        ["Well?", f"{A}\n{B}", f"{B}\n{C}", "Good.", "Yes."],
        ["10", "9", "8", "7, 6, 5", "4, 3, 2, 1"],
        ["5, 6, 7, 8"] * 4,
        ["Set ISO 100, shutter 1/60 and EV 0 for this shot."],
        ["ISO: 100, shutter: 1/60, EV: 0", "That is all you need.", "Now go outside."],
        ["March 12, 1999"],
        ["3.14159", "ISO 100, shutter 60, EV 0"],
        ["On 2024-01-01 at 10:00:00 we left"],
        [f"Lap {n} took 1:0{n}.5 at 18{n} km/h, says the timing screen" for n in range(4)],
        [f"Lane {n}: 45.2{n}" for n in range(4)],
        [f"{n} times 12 is {12 * n}" for n in range(4)],
        ["<John> Is x < 3 and y > 2?", "{laughs} <Bob and Sue> R&D", "<Lang Lang> <V>"],
        ["It rang\n10:15:00.25 until 10:45:00.50", "10:15:00,000 --> 10:45:00,000", "A --> B"],
        ["Lunch is\n12:15 --> 12:45"],
    ],
    ids=lambda texts: texts[0][:20],
)
def test_speech_stays_as_it_is_said(said, texts):
    assert said(in_turn(*texts)) == [(2 * n, t.replace("\n", " ")) for n, t in enumerate(texts)]


TELEMETRY = [
    "HOME(10.0000,20.0000) 2024.01.01 10:00:0#\nGPS(10.0000,20.000#,16) BAROMETER:#.5\nISO:100",
    '<font size="28">SrtCnt : #, DiffTime : 33ms\n2024-01-01 10:00:00.03#\n[iso : 100] '
    "[shutter : 1/50.0] [color_md : default] [latitude: 1.50000#] [rel_alt: 1.3]</font>",
    "F/2.8, SS 320, ISO 100, EV 0, GPS (8.5000, 47.5000, 19), D #.50m, H 6.80m, H.S 0.00m/s",
    "F/1.8, SS 100.00, ISO 20#, EV -0.3",
    "Signal:4 CH:1 FlightTime:# SBat:16.2V GBat:7.9V Delay:28ms Bitrate:25.4Mbps",
    "HOME(W: 9.100000, N: 38.700000) 2021-05-01 10:00:0#\nISO:100 SHUTTER:60 F.PRY (1.#°, 0.2°)",
    "Alt 1#.5m Dist 40m Speed 3.2 m/s Battery 87%",
    "$GPRMC,10000#.00,A,4807.038,N,01131.000,E,022.4,084.4,230394,,,A*6A",
    "gsensori,4,512,-01#,004,100;GNRMC,,V,,,,,,,,,,N*53",
    "Dash Cam Mini 03/12/2024 10:00:0# AM 38.85500 -94.79900 4# MPH",
    "4# km/h",
    "12.03.2004 10:15:0#",
    "MAR 12 2004\n10:15:0# AM",
    "Dienstag, 12. Oktober 2004 10:15:0#",
    "2004年3月12日 10:15:0#",
    "MAR 12 2004",
    "00:00:0#:00",
    "\x01\x02\x7f#",
]


@pytest.mark.parametrize("form", TELEMETRY, ids=range(len(TELEMETRY)))
def test_telemetry_is_not_speech_even_past_the_end(said, form):
    assert said(in_turn(*(form.replace("#", str(n)) for n in range(4)), seconds=9)) == []


def test_a_remark_among_readings_stays(said):
    readings = [TELEMETRY[2].replace("#", str(n)) for n in range(5)]
    assert said(in_turn("No GPS", "Look at that!", *readings)) == [(2, "Look at that!")]


@pytest.mark.parametrize(
    ("timing", "start"),
    [
        ("00:00:02:500 --> 00:00:03:000", 2.5),
        ("00:00:02:05 --> 00:00:03:00", 2.2),
        ("00:00:02 --> 00:00:03,000", 2),
        ("00:02,500 --> 00:03,000", 2.5),
        ("0:02 --> 0:03", 2),
        ("0:0:2,5->0:0:3,0", 2.5),
        ("00.00.02.500 —> 00.00.03.000", 2.5),
        ("00: 00: 02, 500 --> 00: 00: 03, 000  X1:40 X2:600", 2.5),
        ("0:00:02.500,0:00:03.000", 2.5),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\n\n"])
def test_odd_times(beside, timing, start, line_end):
    text = f"1\n-00:00:00,500 --> 00:00:01,000\n42\n\n2\n{timing}\nclose\n\nthe door\n"
    track = beside(text.replace("\n", line_end))
    assert (starts(track), track.problem) == ([(0, "42"), (start, "close the door")], "")


ASS = "[Script Info]\n[V4+ Styles]\nFormat: Name, Fontname\n[Events]\nFormat: Start, End, Text\n"


@pytest.mark.parametrize(
    "text",
    [
        ASS + "Dialogue: 0:00:02.00,0:00:03.00,{\\p1}m 0 0 l 9 9{\\p0}Yes,\\N{note}<John>\n",
        "WEBVTT\n\nNOTE\nnot said\n\nfirst\n00:02.000 --> 00:03.000\n<c.red>Yes,</c> &lt;John&gt;",
        "00:00:02,000 --> 00:00:03,000 {\\an8}<I>Yes,</I><br><John>",
        "Dialogue: 0,0:00:02.00,0:00:03.00,Default,,0,0,0,,Yes, <John>",
        "{50}{75}Yes,|<John>",
    ],
    ids=["ass", "vtt", "srt", "headless ass", "microdvd"],
)
def test_markup_is_not_said(beside, text):
    assert starts(beside(text)) == [(2, "Yes, <John>")]


@pytest.mark.parametrize(
    "text",
    [
        "1\n00:00:02,000 --> 00:00:03,000\nkept\n\n2\n00:00:0x,000 --> soon\nlost\n",
        "1\n00:00:02,000 --> 00:00:03,000\nkept\n\n2\n00:00:05,000\nlost\n",
        "1\n??? --> ???\nlost\n\n2\n00:00:02,000 --> 00:00:03,000\nkept\n",
        ASS + "Dialogue: 0:00:02.00,0:00:03.00,kept\nDialogue: soon,0:00:05.00,lost\n",
    ],
)
def test_a_line_without_times_is_counted(beside, text):
    track = beside(text)
    assert starts(track) == [(2, "kept")]
    assert track.problem.endswith("talk.srt: the times of 1 line cannot be read.")


def test_other_text_is_refused(beside):
    with pytest.raises(RanetError, match="not SRT"):
        beside("Some notes.")


@pytest.mark.parametrize(
    ("times", "timecode", "expected", "problem"),
    [
        ([3602, 3610], "01:00:00:00", [2, 10], ""),
        ([36_002, 36_010], "09:59:58:05", [3.8, 11.8], ""),
        ([2, 10], "10:00:00:00", [2, 10], ""),
        ([2, 10], "00:00:01:00", [2, 10], ""),
        ([36_002, 36_010], "", [2, 10], "its times are taken to count from 10:00:00."),
        ([3602, 3610], "14:20:00:00", [2, 10], "its times are taken to count from 01:00:00."),
        ([2, 21, 3605], "", [2], "2 lines timed outside the video cannot be searched."),
        ([4000], "", [], "1 line timed outside the video cannot be searched."),
    ],
)
def test_lines_on_another_clock(beside, times, timecode, expected, problem):
    track = beside(srt((at, at + 1, "Hello") for at in times), timecode)
    assert [start for start, _ in starts(track)] == expected
    assert track.problem.partition("talk.srt: ")[2] == problem


def test_an_embedded_line_that_is_not_utf_8_is_kept_and_counted(tmp_path):
    video = write_subtitled(tmp_path / "a.mkv", in_turn(b"Caf\xe9 time", b"Tea time"))
    (track,) = read_embedded(video, read_info(video))
    assert starts(track) == [(0, "Caf\ufffd time"), (2, "Tea time")]
    assert track.problem.endswith("not UTF-8 are missing from 1 line.")


def test_closed_captions_roll_up(tmp_path):
    def sample(text):
        data = b"\x14\x26\x14\x2d\x14\x70" + text  # Three rows roll up, and the last is written.
        odd = [byte | (byte.bit_count() + 1) % 2 << 7 for byte in data]
        return b"".join(bytes([0xFC, *odd[at : at + 2]]) for at in range(0, len(odd), 2))

    cues = [(start + 1, end + 1, sample(t)) for start, end, t in in_turn(b"OPEN", b"IT", b"SLOWLY")]
    video = write_subtitled(tmp_path / "a.mov", cues, "eia_608")
    (track,) = read_embedded(video, read_info(video))
    assert starts(track) == [(1, "OPEN"), (3, "IT"), (5, "SLOWLY")]


def test_a_track_in_an_unknown_format_gets_a_message(tmp_path):
    video = write_subtitled(tmp_path / "a.ts", in_turn(b"\x10" + bytes(46)), "dvb_teletext")
    (track,) = read_embedded(video, read_info(video))
    assert track.problem.startswith(f"Cannot read subtitle track 1 of {video}.")


def test_text_in_an_mp4_may_be_utf_16_and_highlighted(tmp_path):
    def sample(data, styles=b""):
        return len(data).to_bytes(2) + data + styles

    sung = [sample(b"la di da", b"\0\0\0\x0chlit\0%c\0%c" % (n, n + 2)) for n in (0, 3, 6)]
    cues = in_turn(sample("\ufeffCafé".encode("utf-16-be")), sample(b""), *sung)
    video = write_subtitled(tmp_path / "a.mp4", cues, "mov_text")
    (track,) = read_embedded(video, read_info(video))
    assert (starts(track), track.problem) == ([(0, "Café"), (4, "la di da")], "")
