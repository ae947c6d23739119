"""Listing, opening, installing, importing and removing models and weights."""

import os
from collections.abc import Iterable
from pathlib import Path

from feature_extractors.encoders import all_weights, find_encoder
from feature_extractors.weights import HubWeights, Weights
from ranet.home import Home, StrPath, absolute
from ranet.models.card import MODEL_FILE, Card, delete_model, model_folder, read_card, save_model
from ranet.models.inventory import DEFAULT_MODEL, Inventory, ModelInfo, PresetInfo, WeightsInfo
from ranet.models.model import Model
from ranet.models.presets import load_preset, preset_names
from ranet.store import disk_errors
from ranet_core import RanetError
from ranet_core.config import Preset
from ranet_core.progress import OnProgress, ignore_progress
from ranet_resources import DEFAULT_HEAD


class ModelManager:
    """The models and weights of one home. It is `Library.models`."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.weights = all_weights(home.weights)

    def names(self) -> list[str]:
        stored = self._home.models.glob(f"*/{MODEL_FILE}")
        return [DEFAULT_MODEL, *sorted(path.parent.name for path in stored)]

    def open(self, name: str) -> Model:
        if name == DEFAULT_MODEL:
            return Model(name, DEFAULT_HEAD, Card("trained", DEFAULT_MODEL, None), self._home)
        if name not in self.names():
            known = ", ".join(self.names())
            raise RanetError(f"There is no model called {name!r}. The models are: {known}.")
        folder = model_folder(self._home, name)
        return Model(name, folder / MODEL_FILE, read_card(folder), self._home)

    def check_free(self, name: str) -> None:
        folder = model_folder(self._home, name)
        if name in self.weights or (folder.exists() and any(folder.iterdir())):
            raise RanetError(f"The name {name!r} is taken. Choose another, or remove that first.")

    def inventory(self) -> Inventory:
        presets = {name: load_preset(name) for name in preset_names()}
        return Inventory(
            {name: self._info(name) for name in self.names()},
            {
                name: WeightsInfo(name, w.title, w.size_bytes, w.licence, w.host, w.installed)
                for name, w in self.weights.items()
            },
            {
                name: PresetInfo(
                    name, p.checkpoint, p.features, self._needed_by(p), bool(p.extractor)
                )
                for name, p in presets.items()
                if p.checkpoint
            },
        )

    def install(
        self,
        names: Iterable[str],
        source: StrPath | None = None,
        on_progress: OnProgress = ignore_progress,
        custom: bool = False,
    ) -> None:
        """Download weights, or those that a model needs, or copy them from a file or folder."""
        for weights in [weights for name in names for weights in self._weights_for(name)]:
            with disk_errors(weights.folder):
                if source is None:
                    weights.download(on_progress)
                else:
                    # The hub's weights are pinned: their features are all stored as one space.
                    allowed = custom and not isinstance(weights, HubWeights)
                    weights.copy_from(absolute(source), on_progress, allowed)

    def import_checkpoint(self, file: StrPath, name: str, preset: str | None = None) -> None:
        """Add one of the authors' checkpoints as a model. With no preset, the one that fits."""
        from ranet.models.importing import read_checkpoint

        self.check_free(name)
        preset, state = read_checkpoint(absolute(file), preset)
        save_model(
            model_folder(self._home, name), Card("imported", preset, load_preset(preset)), state
        )

    def remove(self, name: str) -> list[Path]:
        """Delete a model with its training run, or installed weights.

        Files that the user put in a model's folder stay, and are returned. So does whatever a link
        leads to.
        """
        if name in self.weights:
            with disk_errors(self.weights[name].folder):
                self.weights[name].remove()
            return []
        if name == DEFAULT_MODEL:
            own = self.open(name).text_weights.name
            raise RanetError(f"The default model is part of the program. Its weights are {own}.")
        if not os.path.lexists(folder := model_folder(self._home, name)):
            raise self._unknown(name)
        with disk_errors(folder):
            return delete_model(folder)

    def _info(self, name: str) -> ModelInfo:
        try:
            return self.open(name).info()
        except RanetError as error:
            return ModelInfo(name, str(error), 0, "", (), reads_video=False)

    def _needed_by(self, preset: Preset) -> tuple[str, ...]:
        if not preset.extractor:
            return ("glove",)
        return "glove", find_encoder(preset.extractor, self._home.weights).weights.name

    def _weights_for(self, name: str) -> list[Weights]:
        if name in self.weights:
            return [self.weights[name]]
        if name not in self.names():
            raise self._unknown(name)
        return [self.weights[needed] for needed in self.open(name).info().weights]

    def _unknown(self, name: str) -> RanetError:
        known = ", ".join([*self.names(), *self.weights])
        return RanetError(f"There are no weights or model called {name!r}. There are: {known}.")
