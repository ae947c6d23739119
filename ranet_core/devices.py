"""Choosing where to compute."""

import os

import torch

from ranet_core.errors import RanetError


def choose_device(name: str | None = None) -> torch.device:
    """Return the named device, or else a CUDA GPU if there is one, or else the CPU."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        if device == torch.device("cuda") and "LOCAL_RANK" in os.environ:  # Under `torchrun`.
            device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError) as error:
        cause = str(error).partition("\n")[0]
        raise RanetError(f"Cannot use the device {name!r}: {cause}") from error
    return device
