"""What is installed and what could be, as plain records."""

from collections.abc import Mapping
from dataclasses import dataclass

DEFAULT_MODEL = "default"
CHECKPOINTS_URL = "https://github.com/Huntersxsx/RaNet"
"""The authors' page, which links to their checkpoints."""


@dataclass(frozen=True, slots=True)
class WeightsInfo:
    name: str
    title: str
    size_bytes: int
    licence: str
    host: str
    installed: bool


@dataclass(frozen=True, slots=True)
class ModelInfo:
    name: str
    description: str
    size_bytes: int
    licence: str
    weights: tuple[str, ...]
    """The names of the weights that it needs, the text encoder's first."""
    reads_video: bool
    """False for a model that runs only on feature files."""


@dataclass(frozen=True, slots=True)
class PresetInfo:
    """A configuration for which the authors published a checkpoint."""

    name: str
    checkpoint: str
    features: str
    weights: tuple[str, ...]
    reads_video: bool


@dataclass(frozen=True, slots=True)
class Inventory:
    models: Mapping[str, ModelInfo]
    weights: Mapping[str, WeightsInfo]
    presets: Mapping[str, PresetInfo]

    def missing(self, needs: ModelInfo | PresetInfo) -> list[WeightsInfo]:
        return [self.weights[name] for name in needs.weights if not self.weights[name].installed]
