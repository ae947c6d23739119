"""A model is a video extractor, a text encoder and a RaNet that were trained together.

Making a model imports no torch and loads no weights: that waits until it has work to do.
"""

from ranet.models.inventory import DEFAULT_MODEL
from ranet.models.manager import ModelManager
from ranet.models.model import Answer, Model

__all__ = ["DEFAULT_MODEL", "Answer", "Model", "ModelManager"]
