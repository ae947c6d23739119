"""What defines a model: the shape of its network, and how it is trained and used."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=1, le=65_536)]
Share = Annotated[float, Meta(ge=0, le=1)]


class RaNetConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """The defaults are those that most of the published configurations share."""

    feature_size: Count
    clips: Annotated[int, Meta(ge=1, le=512)]
    scale_counts: tuple[Count, ...]
    snippets: Count = 256
    hidden_size: Count = 512
    position_embedding: bool = False
    graph_neighbours: Count = 5
    graph_groups: Count = 32
    word_size: Count = 300
    generator: Literal["concat", "add", "maxpool"] = "concat"
    interactor: Literal["fused", "sentence", "token"] = "fused"
    relation: Literal["attention", "conv"] = "attention"
    relation_layers: Count = 1
    """Criss-cross blocks, or layers of the convolution stack."""
    attention_reduction: Count = 4
    conv_kernel: Count = 5

    def __post_init__(self) -> None:
        if self.snippets % self.clips:
            raise ValueError("snippets must be a multiple of clips")
        if self.hidden_size % 2 or self.hidden_size < 8 * self.attention_reduction:
            raise ValueError("hidden_size must be even, and at least 8 times attention_reduction")
        if not (self.graph_neighbours % 2 and self.conv_kernel % 2):
            raise ValueError("graph_neighbours and conv_kernel must be odd")


class TrainingConfig(Struct, frozen=True, forbid_unknown_fields=True):
    iou_range: tuple[Share, Share] = (0.5, 1.0)
    """The paper's θ_min and θ_max."""
    batch_size: Count = 32
    epochs: Count = 15
    learning_rate: Annotated[float, Meta(gt=0)] = 0.001
    rate_drops: tuple[Count, ...] = ()
    """The epochs, counted from 1, at whose start the rate falls to a tenth."""
    standardise: bool = False
    """Initialise the input layers from the data. Small datasets then learn much sooner."""

    def __post_init__(self) -> None:
        if self.iou_range[0] >= self.iou_range[1]:
            raise ValueError("iou_range must rise")


class Preset(Struct, frozen=True, forbid_unknown_fields=True):
    network: RaNetConfig
    training: TrainingConfig = TrainingConfig()
    nms_threshold: Share = 0.5
    window_seconds: Annotated[float, Meta(gt=0)] = 64
    """A longer video is searched in overlapping windows of this length."""
    checkpoint: str = ""
    """The name of the authors' file."""
    features: str = ""
    """What that checkpoint was trained on."""
    extractor: str | None = None
    """Our extractor that comes closest to those features, where one comes close."""
