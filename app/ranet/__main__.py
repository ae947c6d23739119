"""`python -m ranet`, which is how `torchrun` starts it."""

from ranet.cli import launch

launch()
