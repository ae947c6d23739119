"""The real Whisper, on synthesised speech."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

from ranet import Library
from spoken import load_voice, music, say, write_with_sound

SAID = {
    3: "The harbour was closed for the whole of the winter.",
    58: "My grandmother kept bees at the bottom of her garden.",
    101: "We should leave before the last train goes.",
}


class Cancelled(Exception):
    pass


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    voice, folder = load_voice(), tmp_path_factory.mktemp("spoken")
    sounds = {seconds: say(voice, sentence) for seconds, sentence in SAID.items()}
    pictures = [np.full((32, 32, 3), 90, np.uint8)] * 110
    return write_with_sound(folder / "talk.mp4", pictures, sounds | {15: music(30)})


@pytest.fixture(scope="module")
def speech_home(indexed_home, tmp_path_factory):
    return shutil.copytree(indexed_home, tmp_path_factory.mktemp("speech") / "home")


def test_speech_is_found_on_time_after_a_resume_and_music_is_not_heard(speech_home, talk):
    def stop_midway(progress):
        if progress.task.startswith("Transcribing") and progress.done > 30:
            raise Cancelled

    with Library(speech_home) as library:
        with pytest.raises(Cancelled):
            library.add(talk, stop_midway, speech=True)
        assert library.find("grey", talk).moments, "the picture came first"
        reports = []
        assert library.add(talk, reports.append, speech=True)[0].status == "indexed"
        assert min(report.done for report in reports if report.total) > 30
        assert library.add(talk, speech=True)[0].status == "unchanged"
        starts = [line.start_seconds for line in library.transcript(talk)]
        assert starts == pytest.approx(list(SAID), abs=0.6)
        assert library.find("my grandmother kept bees at")[0].start_seconds == pytest.approx(
            58, abs=0.6
        )
        assert 101.5 < library.find('"the last train goes"')[0].start_seconds < 102.5
        assert 0.8 < library.find('"before the last trains go"')[0].score < 1


def test_no_sound_track_gets_a_message(ranet, warm_home, awkward):
    status, out, err = ranet("index", "--speech", awkward[0] / "one_frame.mp4")
    assert (status, out.split()[0]) == (0, "indexed")
    assert "one_frame.mp4: it has no sound track" in err


def test_indexing_and_searching_open_no_connection(speech_home, talk, tmp_path):
    """Watch the system calls, since a library's native code would pass Python's hooks."""
    log = tmp_path / "calls"
    strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=socket,connect", "-o", log]
    if not shutil.which("strace") or subprocess.run([*strace, "true"]).returncode:
        pytest.skip("strace cannot run here.")
    Library(speech_home).models.install(["whisper"])
    work = """if True:
        import socket, sys, ranet
        library, video = ranet.Library(sys.argv[1]), sys.argv[2]
        library.add(video), library.remove(video), library.add(video, speech=True)
        library.find_like(library.find('"the whole of the winter"')[0]), library.find("a cat")
        socket.socket(socket.AF_UNIX).connect_ex("the end")
    """
    subprocess.run([*strace, sys.executable, "-c", work, speech_home, talk], check=True)
    assert "the end" in log.read_text()
    assert not [line for line in log.read_text().splitlines() if "sa_family=AF_INET" in line]
