"""A model is a video extractor, a text encoder and a RaNet that were trained together.

Making a model imports no torch and loads no weights: that waits until it has work to do.
"""

from ranet.home import Home
from ranet.models.default import DefaultModel
from ranet.models.model import Answer, Model
from ranet_core import RanetError

DEFAULT_MODEL = DefaultModel.name

__all__ = ["DEFAULT_MODEL", "Answer", "Model", "open_model"]


def open_model(name: str, home: Home) -> Model:
    if name != DEFAULT_MODEL:
        raise RanetError(f"There is no model called {name!r}. The models are: {DEFAULT_MODEL}.")
    return DefaultModel(home)
