"""The one rule: a bad file fails alone, and an interrupted step is done again."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import CancelledError

import psutil
import pytest

from helpers import caught_up, states, write_raw
from ranet import RanetError
from ranet.index import decoder
from ranet.store.words import WordStore
from ranet_resources import SAMPLE_VIDEO

CUE = "1\n00:00:00,100 --> 00:00:00,900\nThe results are in\n"


@pytest.mark.skipif(sys.platform == "win32", reason="Its signals differ.")
def test_whatever_a_file_does_it_fails_alone(library, folder):
    causes = {
        "crashes": "the decoder crashed (Segmentation fault",
        "is killed": "perhaps for lack of memory",
        "exits": "the decoder crashed (status 0)",
        "divides": "ZeroDivisionError: division by zero",
        "is too large": "MemoryError",
        "has bad sectors": "Input/output error",
    }
    for shade, name in enumerate(causes):
        write_raw(folder / f"{name}.y4m", shade, ends=9)
    results = {result.video.stem: result for result in library.add(folder)}
    assert [results[name].status for name in ("a", "private", "z")] == ["indexed"] * 3
    listed = {each.video.stem: each.error for each in library.listing().videos}
    for name, cause in causes.items():
        assert (results[name].status, results[name].error) == ("failed", listed[name])
        assert cause in listed[name].split(f"{name}.y4m: ")[1]
    library.refresh()
    assert list(library.update()) == [], "none is tried again until it changes"


def test_an_error_in_a_later_step_fails_the_file_and_leaves_its_picture(
    library, folder, monkeypatch
):
    monkeypatch.setattr(WordStore, "put", lambda *_: [][0])
    assert {result.status for result in library.add(folder)} == {"failed"}
    assert "IndexError" in library.listing().videos[0].error
    assert library.find("anything").moments


@pytest.mark.parametrize("error", [RanetError("mine"), OSError(5, "mine"), CancelledError()])
def test_whatever_the_callback_raises_is_a_cancel_and_no_failure(library, folder, error):
    def cancel(progress):
        raise error

    with pytest.raises(type(error)) as raised:
        library.add(folder, cancel)
    assert (raised.value, set(states(library).values())) == (error, {"waiting"})


def test_a_video_is_not_ready_until_its_subtitles_are_read(library, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (video := write_raw(tmp_path / "talk.y4m", 50)).with_suffix(".srt").write_text(CUE)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(WordStore, "put", interrupt)
        library.add(video)
    assert [each.state for each in library.listing().videos] == ["waiting"]
    assert caught_up(library) == {"talk.y4m": "ready"}
    assert library.find('"the results"').found


@pytest.mark.skipif(sys.platform == "win32", reason="Its signals differ.")
def test_no_decoder_outlives_its_library_or_its_parent(library, folder):
    decoder.stop_idle_children()
    before = set(psutil.Process().children())
    library.add(folder)
    assert len(set(psutil.Process().children()) - before) == 1
    library.close()
    assert set(psutil.Process().children()) <= before

    work = """if True:
        import os, time
        from ranet.index import decoder
        print(decoder.call(os.getpid), flush=True)
        decoder.call(time.sleep, 600)
    """
    with subprocess.Popen([sys.executable, "-c", work], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.send_signal(signal.SIGKILL)
    psutil.wait_procs([child], 3, lambda _: None)
    assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("reader", ["sound", "subtitles"])
def test_a_failing_drive_is_not_the_end_of_a_track(awkward, tmp_path, reader):
    """The system itself fails one read, late in the file."""
    video = SAMPLE_VIDEO if reader == "sound" else awkward[0] / "subtitles.mkv"
    work = """if True:
        import sys, pathlib
        from feature_extractors.speech.subtitles import read_embedded
        from feature_extractors.video.reader import read_info
        from feature_extractors.video.sound import read_sound
        info, video = read_info(pathlib.Path(sys.argv[1])), pathlib.Path(sys.argv[2])
        is_sound = sys.argv[3] == "sound"
        list(read_sound(video, 0, 0, 8000) if is_sound else read_embedded(video, info))
    """
    copy, log = shutil.copy(video, tmp_path), tmp_path / "calls"
    strace = ["strace", "-o", log, "-P", copy, "-e", "trace=read"]
    if not shutil.which("strace") or subprocess.run([*strace, "true"]).returncode:
        pytest.skip("strace cannot run here.")
    command = [sys.executable, "-c", work, video, copy, reader]
    subprocess.run([*strace, *command], check=True)
    last = sum(
        line.startswith("read") and not line.endswith("= 0")
        for line in log.read_text().splitlines()
    )
    failing = [*strace, "-e", f"inject=read:error=EIO:when={last}+"]
    err = subprocess.run([*failing, *command], capture_output=True, text=True).stderr
    assert f"RanetError: Cannot open {copy}: Input/output error" in err


@pytest.mark.skipif(sys.platform == "win32", reason="It has no named pipes in folders.")
def test_a_date_that_no_database_holds_and_a_pipe_for_subtitles_stop_nothing(library, folder):
    os.utime(folder / "a.y4m", ns=(0, 2**63 + 10**18))
    os.mkfifo(folder / "z.srt")
    assert [result.status for result in library.add(folder)] == ["indexed"] * 3
    assert (set(states(library).values()), library.waiting()) == ({"ready"}, [])
