"""Faults of a result that its PCC does not show."""

from __future__ import annotations

import math

import torch

from .calls import Tensor

# The relative error of one rounding.
ROUNDING = {"float32": 2.0**-24, "bfloat16": 2.0**-8, "bfloat8_b": 2.0**-7, "bfloat4_b": 2.0**-3}

_LEAST_SCALE = 0.01
_WILD = 30  # Times the typical error.
_WILD_RARITY = 100


def position(index: int, shape: tuple[int, ...]) -> list[int]:
    return [index // math.prod(shape[axis + 1 :]) % size for axis, size in enumerate(shape)]


def scale_of(golden: Tensor, values: Tensor) -> float | None:
    """How much too large the values are, such as -0.13, if that is much of their error and they follow the golden."""
    finite = golden.isfinite() & values.isfinite()
    golden, error = golden[finite].double(), values[finite].double() - golden[finite].double()
    scale = float((error * golden).sum() / golden.square().sum())
    explained = scale**2 * float(golden.square().sum())
    follows = (error - scale * golden).norm() <= 0.5 * (1 + scale) * golden.norm()
    return scale if golden.numel() >= 16 and follows and explained > 0.3 * float(error.square().sum()) else None


def scale_text(scale: float) -> str:
    return f"{100 * abs(scale):.3g}% too {'large' if scale > 0 else 'small'}"


def _bias(golden: Tensor, error: Tensor) -> list[str]:
    offset, size = float(error.mean()), float(golden.square().mean().sqrt())
    if golden.numel() < 16 or abs(offset) < _LEAST_SCALE * size or offset**2 <= 0.5 * float(error.square().mean()):
        return []
    return [
        f"The result is biased: its elements are {abs(offset):.3g} too {'high' if offset > 0 else 'low'} on average."
    ]


def _wild(golden: Tensor, values: Tensor, finite: Tensor, dtype: str) -> list[str]:
    """Far off beside the other errors, beside their own size, and beside a typical element."""
    error = torch.where(finite, values - golden, 0).abs()
    floor = max(_WILD * float(error[finite].median()), 0.1 * float(golden[finite].abs().median()))
    wild = error > (max(0.25, 4 * ROUNDING[dtype]) * golden.abs()).clamp(min=floor)
    count = int(wild.sum())
    if not 0 < count <= wild.numel() / _WILD_RARITY:
        return []
    worst = int(torch.where(wild, error, 0).argmax())
    return [
        f"{count:,} of {wild.numel():,} elements {'is' if count == 1 else 'are'} wild. At "
        f"{position(worst, tuple(golden.shape))} the golden is {float(golden.flatten()[worst]):.4g} and the device "
        f"has {float(values.flatten()[worst]):.4g}."
    ]


def hidden_faults(golden: Tensor, values: Tensor, dtype: str) -> list[str]:
    golden, values = golden.double(), values.double().reshape(golden.shape)
    notes = []
    if lost := int((golden.isnan() & ~values.isnan()).sum()):
        notes.append(f"The device lost {lost:,} of the golden's {int(golden.isnan().sum()):,} NaNs.")
    if made := int((~values.isfinite() & golden.float().isfinite()).sum()):
        notes.append(f"The device has a NaN or an infinity in place of {made:,} of the golden's finite values.")
    finite = golden.isfinite() & values.isfinite()
    if dtype not in ROUNDING or not finite.any():
        return notes
    if golden[finite].any() and not values.any():
        return [*notes, "The device's result is all zero."]
    wild = _wild(golden, values, finite, dtype)
    scale = scale_of(golden, values)
    if scale is not None and abs(scale) >= _LEAST_SCALE and not wild:
        return [*notes, f"The result is scaled: it comes out {scale_text(scale)}."]
    return notes + (wild or _bias(golden[finite], (values - golden)[finite]))
