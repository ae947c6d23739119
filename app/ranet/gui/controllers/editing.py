"""Trimming and keeping moments, with undo. No Qt."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from ranet.gui.state import Topic, ViewerState
from ranet.home import Home
from ranet.results import Moment
from ranet.store.kept import KeptMoments
from ranet_core import RanetError


@dataclass(frozen=True, slots=True)
class _Snapshot:
    selection: Moment | None
    untrimmed: Moment | None
    kept_key: int | None
    kept: dict[int, Moment]


class Editor:
    """Every edit goes to disk at once, so that a crash loses nothing."""

    def __init__(self, state: ViewerState, home: Home) -> None:
        self._state, self._home = state, home
        self._done: list[tuple[_Snapshot, _Snapshot]] = []
        self._undone: list[tuple[_Snapshot, _Snapshot]] = []
        self._before_drag: _Snapshot | None = None
        self.reload()

    def reload(self) -> None:
        self._guarded(lambda: None)

    def set_edge(self, edge: str, seconds: float, dragging: bool = False) -> None:
        """Move the selection's "start" or "end" to the nearest frame. A drag is one undo step."""
        state = self._state
        if not (state.video and state.info):
            return
        before = self._before_drag or self._snapshot()
        self._before_drag = before if dragging else None
        frame = float(1 / state.info.frame_rate)
        seconds = min(max(round(seconds / frame) * frame, 0), state.duration_seconds)
        moment = state.selection or Moment(
            state.video, 0, state.duration_seconds, 0, state.main.query
        )
        start, end = moment.start_seconds, moment.end_seconds
        is_drag = dragging or before.selection != state.selection
        if edge == "start":
            # A mark set beyond the other one starts a new span, as in editing programs.
            end = state.duration_seconds if seconds >= end and not is_drag else end
            start = max(0, min(seconds, end - frame))
        else:
            start = 0 if seconds <= start and not is_drag else start
            end = min(state.duration_seconds, max(seconds, start + frame))
        state.selection = replace(moment, start_seconds=start, end_seconds=end)
        if dragging:
            state.changed(Topic.SELECTION)
            return
        edited = {} if state.kept_key is None else {state.kept_key: state.selection}
        self._commit(before, replace(self._snapshot(), kept=state.kept | edited))

    def mark(self, edge: str) -> None:
        """Make the frame on screen the selection's first or last."""
        if info := self._state.info:
            index = int((self._state.playhead_seconds + 0.001) * info.frame_rate) + (edge == "end")
            self.set_edge(edge, float(index / info.frame_rate))

    def keep(self) -> None:
        state, before = self._state, self._snapshot()
        if (moment := state.selection) and moment not in state.kept.values():

            def add() -> None:
                key = self._store.put(moment)
                after = replace(before, kept_key=key, kept=before.kept | {key: moment})
                self._commit(before, after)

            self._guarded(add)

    def set_note(self, note: str) -> None:
        before = self._snapshot()
        if before.kept_key in before.kept and before.selection and note != before.selection.note:
            moment = replace(before.selection, note=note)
            kept = before.kept | {before.kept_key: moment}
            self._commit(before, replace(before, selection=moment, kept=kept))

    def discard(self, key: int | None) -> None:
        before = self._snapshot()
        if key in before.kept:
            kept = {other: moment for other, moment in before.kept.items() if other != key}
            self._commit(before, replace(before, kept_key=None, kept=kept))

    def undo(self) -> None:
        if self._done:
            self._undone.append(step := self._done.pop())
            self._apply(*reversed(step))

    def redo(self) -> None:
        if self._undone:
            self._done.append(step := self._undone.pop())
            self._apply(*step)

    @cached_property
    def _store(self) -> KeptMoments:
        return KeptMoments(self._home.user)

    def _snapshot(self) -> _Snapshot:
        state = self._state
        return _Snapshot(state.selection, state.untrimmed, state.kept_key, state.kept)

    def _commit(self, before: _Snapshot, after: _Snapshot) -> None:
        if before != after:
            self._done.append((before, after))
            self._undone.clear()
            self._apply(before, after)

    def _apply(self, old: _Snapshot, new: _Snapshot) -> None:
        """Write only what differs, so that what another window has kept stays."""

        def write() -> None:
            for key in old.kept.keys() - new.kept.keys():
                self._store.remove(key)
            for key, moment in new.kept.items():
                if old.kept.get(key) != moment:
                    self._store.put(moment, key)

        state = self._state
        if new.selection is None or new.selection.video == state.video:
            state.selection, state.untrimmed, state.kept_key = (
                new.selection,
                new.untrimmed,
                new.kept_key,
            )
        self._guarded(write)

    def _guarded(self, change: Callable[[], None]) -> None:
        try:
            change()
            self._state.kept = self._store.all()
        except RanetError as error:
            self._state.complain(str(error))
        self._state.changed(Topic.KEPT, Topic.SELECTION)
