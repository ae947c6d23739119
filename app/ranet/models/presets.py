"""The presets that ship, and the user's own preset files."""

from pathlib import Path

import msgspec

from ranet_core import RanetError
from ranet_core.config import Preset
from ranet_core.files import read_text
from ranet_resources import PRESETS


def preset_names() -> list[str]:
    files = (path.relative_to(PRESETS).as_posix() for path in PRESETS.rglob("*.toml"))
    return sorted(file.removesuffix(".toml") for file in files)


def load_preset(name: str) -> Preset:
    """Load a shipped preset by name, or a `.toml` file by path."""
    if name in preset_names():
        path = PRESETS / f"{name}.toml"
    elif name.lower().endswith(".toml"):
        path = Path(name)
    else:
        known = ", ".join(preset_names())
        raise RanetError(f"There is no preset called {name!r}. The presets are: {known}.")
    try:
        return msgspec.toml.decode(read_text(path), type=Preset)
    except msgspec.DecodeError as error:
        raise RanetError(f"Cannot use the preset {path}: {error}.") from error
