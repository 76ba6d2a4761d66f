"""The operands on which `diff` tries an op. No library draws them, so both installations get the same."""

from __future__ import annotations

import functools

INPUTS = 1 << 16

DTYPES = {
    "bfloat16": "bfloat16",
    "bf16": "bfloat16",
    "float32": "float32",
    "fp32": "float32",
    "int32": "int32",
}


def _scrambled(index: int, salt: int) -> int:
    word = (index + 1 + salt * INPUTS) * 0x9E3779B1 & 0xFFFFFFFF
    return (word ^ word >> 15) * 0x85EBCA6B & 0xFFFFFFFF


@functools.cache
def operand_words(dtype: str, operand: int) -> list[int]:
    """As float32 or int32 bits. The first operand has every bfloat16, or one float32 in the interval after each.

    Half of another operand's values are within a few binades of the first's, where sums and comparisons are hard.
    """
    if dtype == "int32":
        signed = ((_scrambled(i, operand) ^ 1 << 31) - (1 << 31) for i in range(INPUTS))
        return [value >> _scrambled(i, operand + 3) % 32 & 0xFFFFFFFF for i, value in enumerate(signed)]
    words = []
    for i in range(INPUTS):
        noise = _scrambled(i, operand)
        top = i ^ noise >> 16 & (0 if operand == 0 else 0x81FF if i % 2 else 0xFFFF)
        is_special = top & 0x7FFF in (0, 0x7F80)
        words.append(top << 16 | (noise & 0xFFFF if dtype == "float32" and not is_special else 0))
    return words
