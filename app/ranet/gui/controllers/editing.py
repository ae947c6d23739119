"""Trimming and keeping moments, with undo. No Qt."""

from collections.abc import Callable
from dataclasses import dataclass, replace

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
    is_picked: bool
    kept: dict[int, Moment]


class Editor:
    """The edits to the selection and to the kept moments. Each goes to disk at once.

    An edit changes a kept moment only while that is the selected one.
    """

    def __init__(self, state: ViewerState, home: Home) -> None:
        self._state, self._store = state, KeptMoments(home)
        self._done: list[tuple[_Snapshot, _Snapshot]] = []
        self._undone: list[tuple[_Snapshot, _Snapshot]] = []
        self._before_drag: _Snapshot | None = None
        self._before_widening: tuple[Moment, Moment] | None = None
        """The selection that the latest mark made, and the narrower one before it."""
        self.reload()

    def reload(self) -> None:
        self._guarded(lambda: None)

    def set_edge(self, edge: str, seconds: float, dragging: bool = False) -> None:
        """Drag the selection's "start" or "end" to the nearest frame. A drag is one undo step."""
        state = self._state
        if state.selection and state.info:
            before = self._before_drag or self._snapshot()
            self._before_drag = before if dragging else None
            state.selection = self._moved(state.selection, edge, seconds)
            if dragging:
                state.changed(Topic.SELECTION)
            else:
                self._commit(before, _with_selection(self._snapshot(), state.selection))

    def mark(self, edge: str) -> None:
        """Make the frame on screen the selection's first or last.

        Marks that leave the selected moment behind make a new one, and that moment stays as it was.
        """
        state, before = self._state, self._snapshot()
        if not (state.video and state.info):
            return
        index = int((state.playhead_seconds + 0.001) * state.info.frame_rate) + (edge == "end")
        seconds, duration = float(index / state.info.frame_rate), state.duration_seconds
        whole = Moment(state.video, 0, duration, 0, state.main.query, file=state.main.file)
        whole = replace(whole, by_example=state.main.example is not None)
        old = moment = state.selection or whole
        # A mark set beyond the other one starts a new span, as in editing programs. So does an in
        # point on the last frame, which is where playback stops.
        sliver = 1.5 / state.info.frame_rate
        left = old.end_seconds - seconds if edge == "start" else seconds - old.start_seconds
        if left <= 0 or (edge == "start" and left < sliver < old.end_seconds - old.start_seconds):
            moment = whole
        moment = self._moved(moment, edge, seconds)
        widened, narrower = self._before_widening or (None, old)
        # An in point before a moment, and then an out point before it too, never meant to widen it.
        origin = narrower if widened == old and _holds(old, moment) else old
        self._before_widening = (moment, old) if _holds(moment, old) else None
        is_just_kept = state.kept_key is not None and not state.is_picked
        shared = min(moment.end_seconds, origin.end_seconds) - max(moment.span[0], origin.span[0])
        is_trim = shared > sliver or _holds(moment, origin)
        if state.selection and is_trim and not is_just_kept:
            self._commit(before, _with_selection(before, moment))
            return
        fresh = replace(whole, start_seconds=moment.start_seconds, end_seconds=moment.end_seconds)
        after = _with_selection(before, origin) if state.selection else before
        self._before_widening = None
        self._commit(before, replace(after, selection=fresh, untrimmed=None, kept_key=None))

    def keep(self) -> None:
        state, before = self._state, self._snapshot()
        self._before_widening = None
        if not (moment := state.selection):
            return
        same = (k for k, kept in state.kept.items() if replace(kept, note=moment.note) == moment)
        if (
            key := state.kept_key if state.kept_key in state.kept else next(same, None)
        ) is not None:
            state.selection, state.kept_key, state.is_picked = state.kept[key], key, False
            state.changed(Topic.SELECTION)
            return

        def add() -> None:
            key = self._store.put(moment, quick=True)
            after = replace(before, kept_key=key, is_picked=False, kept=before.kept | {key: moment})
            self._commit(before, after)

        self._guarded(add)

    def set_note(self, key: int | None, note: str) -> None:
        before = self._snapshot()
        if key in before.kept and note != before.kept[key].note:
            after = replace(before, kept=before.kept | {key: replace(before.kept[key], note=note)})
            if key == before.kept_key and before.selection:
                after = replace(after, selection=replace(before.selection, note=note))
            self._commit(before, after)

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

    def _moved(self, moment: Moment, edge: str, seconds: float) -> Moment:
        """Move one edge to the nearest frame, leaving the moment at least a frame long."""
        state = self._state
        assert state.info
        frame = float(1 / state.info.frame_rate)
        seconds = min(max(round(seconds / frame) * frame, 0), state.duration_seconds)
        if edge == "start":
            return replace(moment, start_seconds=max(0, min(seconds, moment.end_seconds - frame)))
        end = min(state.duration_seconds, max(seconds, moment.start_seconds + frame))
        return replace(moment, end_seconds=end)

    def _snapshot(self) -> _Snapshot:
        state = self._state
        return _Snapshot(
            state.selection, state.untrimmed, state.kept_key, state.is_picked, state.kept
        )

    def _commit(self, before: _Snapshot, after: _Snapshot) -> None:
        if before != after:
            self._done.append((before, after))
            self._undone.clear()
            self._apply(before, after)

    def _apply(self, old: _Snapshot, new: _Snapshot) -> None:
        """Write only what differs, so that what another window has kept stays."""

        def write() -> None:
            for key in old.kept.keys() - new.kept.keys():
                self._store.remove(key, may_undo=True)
            for key, moment in new.kept.items():
                if key not in old.kept:
                    self._store.put(moment, key, quick=True)
                elif old.kept[key] != moment:
                    self._store.edit(key, moment)

        state = self._state
        if new.selection is None or state.main.shows(new.selection):
            state.selection, state.untrimmed = new.selection, new.untrimmed
            is_on_show = new.selection or state.showing_kept
            state.kept_key = new.kept_key if is_on_show else None
            state.is_picked = new.is_picked and state.showing_kept
        self._guarded(write)

    def _guarded(self, change: Callable[[], None]) -> None:
        try:
            change()
            self._state.kept = self._store.stored()
        except RanetError as error:
            self._state.complain(str(error))
        self._state.changed(Topic.KEPT, Topic.SELECTION)


def _with_selection(snapshot: _Snapshot, moment: Moment) -> _Snapshot:
    """Change the selection, and with it the kept moment that it is, if it is one."""
    edited = {snapshot.kept_key: moment} if snapshot.kept_key in snapshot.kept else {}
    return replace(snapshot, selection=moment, kept=snapshot.kept | edited)


def _holds(moment: Moment, other: Moment) -> bool:
    return moment.start_seconds <= other.start_seconds and other.end_seconds <= moment.end_seconds
