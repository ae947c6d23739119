"""Checking one of the authors' checkpoints against the presets."""

from pathlib import Path

import torch

from ranet.models.presets import load_preset, preset_names
from ranet_core import RanetError
from ranet_core.checkpoints import first_mismatch, read_state_dict
from ranet_core.network import RaNet


def read_checkpoint(path: Path, preset_name: str | None) -> tuple[str, dict[str, torch.Tensor]]:
    """Return the preset that a checkpoint fits, and its tensors. A named preset must fit."""
    state = read_state_dict(path)

    def mismatch(name: str) -> str | None:
        return first_mismatch(RaNet(load_preset(name).network), state)

    problem = mismatch(preset_name) if preset_name else "no preset has its shapes"
    if preset_name and not problem:
        return preset_name, state
    fitting = next((name for name in preset_names() if not mismatch(name)), None)
    if fitting and not preset_name:
        return fitting, state
    advice = f"It fits the preset {fitting}." if fitting else "Is it a RaNet checkpoint?"
    as_preset = f" as {preset_name}" if preset_name else ""
    raise RanetError(f"Cannot import {path}{as_preset}: {problem}. {advice}")
