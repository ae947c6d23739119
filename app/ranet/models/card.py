"""A model that the user imported or trained: one safetensors file, with a card in its header."""

import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
from safetensors import SafetensorError, safe_open

from ranet.home import Home
from ranet.models.inventory import DEFAULT_MODEL
from ranet.store import disk_errors
from ranet_core import RanetError
from ranet_core.config import Preset
from ranet_core.files import replacing

if TYPE_CHECKING:
    from torch import Tensor

MODEL_FILE, RUN_FILE = "model.safetensors", "run.json"
OWN_FILES = (MODEL_FILE, RUN_FILE, "last.pt")
FORMAT_VERSION = 2
"""Format 1 is read as it is: see `EvidenceHead.load` for what a tuned head then lacks."""
NAME = re.compile(r"\w(?:[\w.+ -]{0,62}[\w+])?")


class Card(msgspec.Struct, frozen=True):
    origin: Literal["imported", "trained", "tuned"]
    preset_name: str
    preset: Preset | None
    """None for the default head and its tuned copies."""
    features_identity: str | None = None
    words_identity: str | None = None


def model_folder(home: Home, name: str) -> Path:
    if not NAME.fullmatch(name) or name.lower() == DEFAULT_MODEL:
        raise RanetError(
            f"{name!r} cannot be a model's name. Use up to 64 letters, digits, spaces and `._+-`, "
            f"other than {DEFAULT_MODEL!r}."
        )
    return home.models / name


def save_model(folder: Path, card: Card, state: dict[str, "Tensor"]) -> None:
    from safetensors.torch import save

    tensors = {key: tensor.detach().cpu().contiguous() for key, tensor in state.items()}
    metadata = {"version": str(FORMAT_VERSION), "card": msgspec.json.encode(card).decode()}
    with disk_errors(folder), replacing(folder / MODEL_FILE) as temporary:
        temporary.write_bytes(save(tensors, metadata))


def read_card(folder: Path) -> Card:
    path = folder / MODEL_FILE
    try:
        with safe_open(path, "np") as file:
            metadata = file.metadata() or {}
        if int(metadata["version"]) > FORMAT_VERSION:
            raise RanetError(f"Cannot use {path}: a newer RaNet Search wrote it. Upgrade.")
        return msgspec.json.decode(metadata["card"], type=Card)
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise RanetError(f"Cannot use {path}: it is damaged ({error}).") from error


def delete_model(folder: Path) -> list[Path]:
    """Delete the files that importing and training write, and return what else is there."""
    if folder.is_symlink():
        folder.unlink()
        return []
    curves = folder / "tensorboard"
    events = [] if curves.is_symlink() else curves.glob("events.out.tfevents.*")
    for path in (*events, *folder.glob(".*.partial"), *(folder / name for name in OWN_FILES)):
        path.unlink(missing_ok=True)
    for each in (curves, folder):
        with suppress(OSError):
            each.rmdir()
    return sorted(folder.glob("*"))
