"""Keeping kept moments with their footage, as files move and drives come and go."""

from collections.abc import Callable
from pathlib import Path

from ranet.gui.controllers.editing import Editor
from ranet.gui.controllers.tasks import Ask
from ranet.gui.controllers.worker_client import WorkerClient
from ranet.gui.state import ViewerState
from ranet.models.inventory import DEFAULT_MODEL
from ranet.worker import jobs


class Relinker:
    """Has the worker look for kept moments' footage, which may mean reading a large file."""

    def __init__(self, state: ViewerState, worker: WorkerClient, editor: Editor, ask: Ask) -> None:
        self._state, self._worker, self._editor, self._ask = state, worker, editor, ask
        self._is_looking = False

    def look(self) -> None:
        """Look in the background, unless that is under way."""

        def finish(_: object = None) -> None:
            self._is_looking = False
            self._editor.reload()  # This also tells of any trouble with the store.

        if not self._is_looking:
            self._is_looking = True
            self._worker.submit(jobs.LocateKept(), DEFAULT_MODEL, finish, finish)

    def look_now(self, then: Callable[[], None]) -> None:
        def finish(_: None) -> None:
            self._state.announce("")
            self._editor.reload()
            then()

        self._worker.submit(jobs.LocateKept(), DEFAULT_MODEL, finish, self._state.complain)

    def relink(self, key: int, video: Path, then: Callable[[], None], force: bool = False) -> None:
        """Point a kept moment at a file, and ask first if that holds other footage."""

        def finish(objection: str) -> None:
            self._state.announce("")
            if objection:
                question = f"{objection}\nUse it anyway, as for a converted copy of that video?"
                self._ask(question, lambda: self.relink(key, video, then, force=True))
            else:
                self._editor.reload()
                then()

        self._state.announce(f"Checking {video.name}…")
        job = jobs.Relink(key, video, force)
        self._worker.submit(job, DEFAULT_MODEL, finish, self._state.complain)
