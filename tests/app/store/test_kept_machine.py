"""Whatever happens to the files, a kept moment resolves to its own footage or to none."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from helpers import caught_up, write_raw
from ranet import Library, Moment, RanetError, export_moments
from ranet.index import collection

# All have one size and one time. Those with the same ends also have one sample, when large.
footage = st.tuples(st.sampled_from([50, 120, 200]), st.sampled_from([0, 9]))
folders = st.sampled_from(["watched/a", "watched/b", "outside"])
names = st.builds("{}/{}.y4m".format, folders, st.sampled_from("xy"))
picks = st.integers(0, 5)


class Files(RuleBasedStateMachine):
    def __init__(self, parent):
        super().__init__()
        self.root = Path(mkdtemp(dir=parent))
        self.library, self.truth, self.handed_out = Library(self.root / "home"), {}, []

    def pick(self, number):
        """Return one of the videos that there are, making one if there is none."""
        videos = sorted(self.root.glob("[wo]*/**/*.y4m"))
        return (
            videos[number % len(videos)] if videos else write_raw(self.root / "outside/x.y4m", 50)
        )

    @initialize(first=footage, second=footage)
    def begin(self, first, second):
        for folder in ("watched/a", "watched/b", "outside"):
            (self.root / folder).mkdir(parents=True)
        self.write("watched/a/x.y4m", first)
        self.write("watched/b/x.y4m", second)
        self.library.add(self.root / "watched")
        self.keep(0)

    @rule(name=names, kind=footage)
    def write(self, name, kind):
        write_raw(self.root / name, *kind)

    @rule(number=picks, kind=footage)
    def overwrite(self, number, kind):
        write_raw(self.pick(number), *kind)

    @rule(number=picks, name=names)
    def move(self, number, name):
        self.pick(number).replace(self.root / name)

    @rule(number=picks, name=names, copy=st.sampled_from([shutil.copy, shutil.copy2]))
    def copy(self, number, name, copy):
        with suppress(shutil.SameFileError):
            copy(self.pick(number), self.root / name)

    @rule(pair=st.tuples(picks, picks) | st.tuples(folders, folders))
    def swap(self, pair):
        a, b = (self.pick(each) if isinstance(each, int) else self.root / each for each in pair)
        if a != b:
            a.rename(spare := self.root / "spare")
            b.rename(a)
            spare.rename(b)

    @rule(number=picks)
    def delete(self, number):
        self.pick(number).unlink()

    @rule(number=picks)
    def keep(self, number):
        video = self.pick(number)
        self.truth[self.library.kept.put(Moment(video, 0, 1))] = video.read_bytes()

    @rule(is_months_later=st.booleans())
    def refresh(self, is_months_later):
        with pytest.MonkeyPatch.context() as patch:
            if is_months_later:
                patch.setattr(collection, "GRACE_SECONDS", -1)
            self.library.refresh()

    @rule()
    def lose_the_index(self):
        shutil.rmtree(self.root / "home" / "index")
        self.library = Library(self.root / "home")
        self.library.enqueue([self.root / "watched"])

    @rule()
    def look(self):
        """Not an invariant, so that several changes can pile up unseen."""
        for key, moment in self.handed_out:
            if moment.video.exists() and moment.video.read_bytes() != self.truth[key]:
                with pytest.raises(RanetError, match="no longer the footage"):
                    export_moments([moment], self.root / "cut.json")
        self.handed_out = list(self.library.kept.all().items())
        assert dict(self.handed_out).keys() == self.truth.keys()
        for key, moment in self.handed_out:
            assert moment.missing or moment.video.read_bytes() == self.truth[key]

    @rule()
    def catch_up(self):
        """Then footage in a watched folder is found, and only equal files share features."""
        assert set(caught_up(self.library).values()) <= {"ready"}
        self.look()
        videos = list((self.root / "watched").rglob("*.y4m"))
        contents = [video.read_bytes() for video in videos]
        assert not any(m.missing and self.truth[key] in contents for key, m in self.handed_out)
        for video, own in zip(videos, contents, strict=True):
            vectors = self.library.features(video).vectors.tobytes()
            assert FEATURES.setdefault(own, vectors) == vectors
        assert len(set(FEATURES.values())) == len(FEATURES)

    def teardown(self):
        if self.truth:
            self.catch_up()


FEATURES = {}
"""What each content was indexed as, over all runs."""


@pytest.mark.parametrize("size", ["small", "large"])
def test_a_kept_moment_resolves_to_its_own_footage_or_to_none(request, stand_in, tmp_path, size):
    if size == "large":
        request.getfixturevalue("all_large")
    runs = int(os.environ.get("RANET_TEST_RUNS", 20))
    rules = settings(
        derandomize=True, deadline=None, database=None, max_examples=runs, stateful_step_count=20
    )
    run_state_machine_as_test(lambda: Files(tmp_path), settings=rules)
