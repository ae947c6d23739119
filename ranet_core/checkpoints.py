"""Reading other people's weight files without running any code in them."""

import pickle
import warnings
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn

from ranet_core.errors import RanetError


def read_state_dict(path: Path) -> dict[str, Tensor]:
    """Read a bare state dict that PyTorch saved, whatever the file's extension."""
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            state = torch.load(file, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged file can fail in almost any way.
        if isinstance(error, pickle.UnpicklingError) and "GLOBAL" in str(error):
            cause = "it holds more than tensors, and loading it would run code"
        elif isinstance(error, FileNotFoundError | PermissionError | IsADirectoryError):
            cause = str(error.strerror)
        else:
            cause = "it is not a PyTorch weight file, or it is damaged"
        raise RanetError(f"Cannot load {path}: {cause}.") from error
    if not isinstance(state, Mapping) or not all(isinstance(v, Tensor) for v in state.values()):
        raise RanetError(f"Cannot load {path}: it is not a bare state dict of tensors.")
    return dict(state)


def first_mismatch(network: nn.Module, state: Mapping[str, Tensor]) -> str | None:
    """Say how a state dict fails to fit a network, if it does."""
    expected = network.state_dict()
    for key, tensor in expected.items():
        if key not in state:
            return f"it lacks {key}"
        if state[key].shape != tensor.shape:
            return f"its {key} is {list(state[key].shape)}, not {list(tensor.shape)}"
    return next((f"it has an extra {key}" for key in state if key not in expected), None)


def load_strictly(
    network: nn.Module, state: Mapping[str, Tensor], refusal: str, assign: bool = False
) -> None:
    if mismatch := first_mismatch(network, state):
        raise RanetError(f"{refusal}: {mismatch}.")
    network.load_state_dict(state, assign=assign)
