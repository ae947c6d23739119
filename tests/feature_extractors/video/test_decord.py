import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

# decord must stay out of any process that has Qt in it.
CHECK = """
import json, sys
from pathlib import Path
from helpers import PLAYABLE, assert_shows
from feature_extractors.video import SampleGrid, sample_frames
from feature_extractors.video.decord_reader import DecordReader
from ranet_core import RanetError

folder, grid = Path(sys.argv[1]), SampleGrid(0.13)
expected = json.loads((folder / "expected.json").read_text())
for name in PLAYABLE:
    try:
        with DecordReader(folder / name) as video:
            samples = list(sample_frames(video.frames(), grid))
    except RanetError as error:
        assert name in str(error)
        print("refused", name)
    else:
        assert len(samples) == grid.count_before(expected[name]["duration"]), name
        for index, frame in samples:
            assert_shows(frame.rgb(), grid.time(index), expected[name])
        print("read", name)
"""


@pytest.mark.skipif(not find_spec("decord"), reason="decord has no wheel for this platform")
def test_every_file_is_read_right_or_refused(awkward):
    command = [sys.executable, "-c", CHECK, awkward[0]]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr[-2000:]
    assert {"read h264_plain.mp4", "refused av1.mp4"} <= set(run.stdout.splitlines())
