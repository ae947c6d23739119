"""For researchers: extract features, train the paper's model, and evaluate any model."""

from ranet.research.evaluating import evaluate
from ranet.research.extracting import extract
from ranet.research.training import train

__all__ = ["evaluate", "extract", "train"]
