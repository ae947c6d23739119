"""Making a query's vector ready to be compared with the footage."""

from torch import Tensor, nn
from torch.nn import functional as F


class Lens(nn.Module):
    """Takes out of a vector what says nothing of its subject. A sentence's passes unchanged.

    A small crop is soft and plain, so as it is, it most resembles blurred and dark frames.
    """

    centre: Tensor
    ignored_axes: Tensor
    """(feature, axis), orthonormal or zero."""
    gain: Tensor
    """It brings the products with the footage to the range that a sentence's have."""
    black: Tensor
    """A query that asks for black frames or fades has a product of over 1 with this."""

    def __init__(self, centre: Tensor, ignored_axes: Tensor, gain: Tensor, black: Tensor) -> None:
        super().__init__()
        tensors = {"centre": centre, "ignored_axes": ignored_axes, "gain": gain, "black": black}
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor.contiguous())

    def forward(self, vectors: Tensor) -> Tensor:
        """Keep the shape (query, feature)."""
        centred = vectors - self.centre
        return self.gain * F.normalize(centred - centred @ self.ignored_axes @ self.ignored_axes.T)

    def asks_for_blanks(self, vector: Tensor, bar: float = 1) -> bool:
        return bool(vector @ self.black > bar)
