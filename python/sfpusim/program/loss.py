"""How far a tensor is from its golden, as one figure that rungs can share out."""

from __future__ import annotations

import math

import torch

from . import native
from .calls import Tensor


def same(a: Tensor, b: Tensor) -> Tensor:
    """For each element. All NaNs are alike."""
    a, b = a.double(), b.double()
    return (a == b) | (a.isnan() & b.isnan())


def equal(a: Tensor, b: Tensor) -> bool:
    return bool(a.numel() == b.numel() and same(a.flatten(), b.flatten()).all())


def _largest(tensor: Tensor) -> float:
    return float(tensor.nan_to_num(0, 0, 0).abs().max()) if tensor.numel() else 0.0


class Loss:
    """The squared error over the golden's squares, or with `each_alone` the mean relative error, capped at 1.

    A NaN or an infinity on one side counts as much as the worst finite element of `device`, and at least as if a
    typical element were lost.
    """

    def __init__(self, golden: Tensor, device: Tensor, each_alone: bool = False) -> None:
        self.golden = golden.double()
        self.each_alone = each_alone
        device = device.double().reshape(golden.shape)
        self._unit = _largest(self.golden) or _largest(device) or 1.0
        squares = (self.golden.nan_to_num(0, 0, 0) / self._unit).square()
        self._total = float(squares.sum()) or float(max(squares.numel(), 1))
        worst = min(_largest(device - self.golden) / self._unit, 1e140)
        self._penalty = squares.clamp(min=max(self._total / max(squares.numel(), 1), worst**2))

    def of_each(self, values: Tensor) -> Tensor:
        values = values.double().reshape(self.golden.shape)
        if self.each_alone:
            parts = native.relative_errors(self.golden, values) / max(values.numel(), 1)
        else:
            difference = values - self.golden
            squares = (difference / self._unit).square().clamp(max=1e280)
            parts = torch.where(difference.isfinite(), squares, self._penalty) / self._total
        return parts.masked_fill(same(values, self.golden), 0)

    def __call__(self, values: Tensor) -> float:
        return float(self.of_each(values).sum())


def relative_error(golden: Tensor, values: Tensor) -> float:
    """|values - golden| / |golden|, in the Euclidean norm."""
    golden = golden.double()
    plain = float((values.double().reshape(golden.shape) - golden).norm() / golden.norm())
    return plain if math.isfinite(plain) else math.sqrt(Loss(golden, values)(values))
