"""A real scheduler and two workers, on loopback."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
import psutil

from ranet import Library
from stand_in import write_ramp


@contextmanager
def dask(*arguments):
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--dashboard-address", "127.0.0.1:0"]
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.kill()


def wait_for(find):
    deadline = time.monotonic() + 180
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def test_the_result_is_that_of_a_local_run_though_a_worker_dies(ranet, warm_home, tmp_path):
    (folder := tmp_path / "footage").mkdir()
    videos = [write_ramp(folder / f"{shade}.mp4", 70, shade) for shade in (0, 200)]
    (folder / "bad.mp4").write_text("not a video")
    about = tmp_path / "scheduler.json"
    with ExitStack() as stack:
        stack.enter_context(dask("scheduler", "--port", "0", "--scheduler-file", about))
        wait_for(lambda: about.exists() and about.read_text().endswith("}"))
        address = json.loads(about.read_text())["address"]
        options = ("--nthreads", "1", "--no-nanny", "--local-directory", tmp_path)
        workers = [stack.enter_context(dask("worker", address, *options)) for _ in range(2)]

        def busy_worker():
            has_chunk = {str(path.with_name("lock")) for path in warm_home.rglob("0*.safetensors")}
            return next((w for w in workers if has_chunk & {f.path for f in w.open_files()}), None)

        killing = stack.enter_context(ThreadPoolExecutor(1)).submit(
            lambda: wait_for(busy_worker).kill()
        )
        status, out, _ = ranet("index", folder, "--cluster", address, "--json")
        killing.result()
    outcomes = sorted(json.loads(line)["status"] for line in out.splitlines())
    assert (status, outcomes) == (1, ["failed", "indexed", "indexed"])
    with Library() as library:
        remote = [library.features(video).vectors for video in videos]
        library.remove(folder)
        for video, vectors in zip(videos, remote, strict=True):
            assert library.add(video)[0].status == "indexed"
            np.testing.assert_array_equal(library.features(video).vectors, vectors)


def test_a_wrong_address_gets_a_message(ranet, tmp_path):
    address = "nonsense://127.0.0.1"
    status, _, err = ranet("index", tmp_path, "--cluster", address)
    assert status == 1
    assert f"Cannot reach a Dask scheduler at {address}" in err
