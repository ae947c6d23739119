from pathlib import Path

import numpy as np

from ranet import Moment, SearchResult, VideoScores
from ranet.gui.state import ViewerState
from ranet_core import ScoreMap


def test_the_map_follows_the_selection_and_can_be_moved():
    maps = tuple(
        ScoreMap(np.full((4, 4), n / 10, np.float32), np.arange(5.0) + 2 * n) for n in range(4)
    )
    video, state = Path("a.mp4"), ViewerState()
    state.main.video = video
    best = Moment(video, 7, 9, 0.3)
    scores = VideoScores(
        maps, np.array([*(m.bounds for m in maps), (8, 12)]), np.zeros(0), np.zeros(0, np.float32)
    )
    state.show_result(state.main, SearchResult("q", (best,), {video: scores}))
    assert state.main.score_map is maps[3]
    state.select(Moment(video, 2, 3))
    assert state.main.score_map is maps[1], "of two windows, the one that scores it higher"
    state.move_map(state.main, 6.4)
    assert state.main.score_map is maps[2]
    state.move_map(state.main, 11)
    assert state.main.wanted_window == (8, 12), "a window that was not scored is asked for"
