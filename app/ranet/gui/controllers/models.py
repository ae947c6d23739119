"""Choosing, installing and removing models."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ranet.gui.controllers.tasks import Tasks
from ranet.gui.controllers.worker_client import WorkerClient
from ranet.gui.pane import Pane
from ranet.gui.state import Topic, ViewerState
from ranet.models.inventory import DEFAULT_MODEL, Inventory
from ranet.worker import jobs


class ModelController:
    """`on_change` is called whenever the open video may need indexing anew."""

    def __init__(
        self, state: ViewerState, worker: WorkerClient, tasks: Tasks, on_change: Callable[[], None]
    ) -> None:
        self._state, self._worker, self._tasks, self._on_change = state, worker, tasks, on_change

    def refresh(self, then: Callable[[], None] = lambda: None) -> None:
        """Find out what is installed. Nothing that would download runs before that is known."""

        def take(inventory: Inventory) -> None:
            is_new, self._state.inventory = inventory != self._state.inventory, inventory
            for pane in self._state.panes:
                if pane.model not in inventory.models:
                    self.choose(DEFAULT_MODEL, pane)
            if is_new:
                self._state.changed(Topic.MODELS, Topic.STATUS)
            then()

        self._worker.submit(jobs.TakeInventory(), DEFAULT_MODEL, take, self._state.complain)

    def choose(self, name: str, pane: Pane | None = None) -> None:
        pane = pane or self._state.main
        pane.model, pane.features_file = name, None
        self._state.changed(Topic.MODELS)
        self._on_change()

    def install(
        self,
        names: Sequence[str] = (),
        source: Path | None = None,
        then: Callable[[], None] = lambda: None,
    ) -> None:
        """Download or copy weights; with no names, those that the chosen model lacks."""
        names = names or [weights.name for weights in self._state.missing_weights]

        def carry_on() -> None:
            self._on_change()
            then()

        self._tasks.start(jobs.Install(tuple(names), source), lambda _: self.refresh(carry_on))

    def import_checkpoint(
        self, file: Path, name: str, preset: str | None = None, and_download: bool = False
    ) -> None:
        def use() -> None:
            self.choose(name)
            if and_download and self._state.missing_weights:
                self.install()

        self._tasks.start(jobs.Import(file, name, preset), lambda _: self.refresh(use))

    def remove(self, name: str) -> None:
        self._tasks.start(jobs.Remove(name), self._changed)

    def _changed(self, _: None) -> None:
        self.refresh(self._on_change)
