"""Work in copies of the home START, under FOLDER. Each run is killed or fills its disk.

Usage: interrupted.py START FOLDER [VIDEO]. Without a video to index, it only opens the library.
"""

import os
import resource
import shutil
import signal
import sqlite3
import sys
from itertools import count
from pathlib import Path

import stand_in
from ranet import Library, RanetError

TOUCHES_THE_DISK = {"os.rename", "os.remove"}
CHANGES = ("COMMIT", "ALTER", "DROP", "CREATE", "PRAGMA user_version =", "UPDATE moments")


def kill_at(step, statements):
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
        database.set_trace_callback(lambda sql: sql.lstrip().startswith(statements) and tick())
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
        Library(home).add(video) if video else Library(home).kept.all()
    except RanetError as error:
        os._exit(3 if str(home) in str(error) else 1)
    os._exit(0)


def main(start, folder, video=None):
    stand_in.install()
    for step in count():
        home = shutil.copytree(start, folder / f"killed {step}")
        if (status := attempt(home, video, kill_at, step, "COMMIT" if video else CHANGES)) == 0:
            break
        assert status == -signal.SIGKILL
    for size_bytes in (0, 5000, 40_000, 100_000, 400_000) if video else (0, 5000, 20_000):
        home = shutil.copytree(start, folder / f"full {size_bytes}")
        assert attempt(home, video, limit_files_to, size_bytes) == 3


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
