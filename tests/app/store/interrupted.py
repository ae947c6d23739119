"""Index VIDEO into copies of the home START, under FOLDER. Each is killed or fills its disk."""

import os
import resource
import shutil
import signal
import sqlite3
import sys
from itertools import count
from pathlib import Path

import stand_in
from feature_extractors import siglip
from ranet import Library, RanetError

TOUCHES_THE_DISK = {"os.rename", "os.remove"}


def kill_at(step):
    """Die just before, or inside, one of the operations that change the store."""
    steps = count()

    def tick(*_):
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def watch(event, arguments):
        if event in TOUCHES_THE_DISK:
            tick()

    def connect(*arguments, connect=sqlite3.connect):
        database = connect(*arguments)
        database.set_trace_callback(lambda statement: statement == "COMMIT" and tick())
        return database

    sys.addaudithook(watch)
    sqlite3.connect = connect


def limit_files_to(size_bytes):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, size_bytes))


def attempt(home, video, trouble, *arguments):
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    trouble(*arguments)
    try:
        Library(home).add(video)
    except RanetError as error:
        os._exit(3 if str(home) in str(error) else 1)
    os._exit(0)


def main(video, start, folder):
    siglip.load_video = stand_in.load
    for step in count():
        home = shutil.copytree(start, folder / f"killed {step}")
        if (status := attempt(home, video, kill_at, step)) == 0:
            break
        assert status == -signal.SIGKILL
    for size_bytes in (0, 5000, 40_000, 100_000, 400_000):
        home = shutil.copytree(start, folder / f"full {size_bytes}")
        assert attempt(home, video, limit_files_to, size_bytes) == 3


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
