"""ttnn's tile layout and bfloat16, in NumPy."""

import numpy as np


def to_tiles(values, pad=1.0):
    """One row of 1,024 for each tile, in the order of its Dst rows."""
    matrices = np.atleast_2d(values)
    matrices = matrices.reshape(-1, *matrices.shape[-2:])
    _, height, width = matrices.shape
    padded = np.pad(matrices, ((0, 0), (0, -height % 32), (0, -width % 32)), constant_values=pad)
    faces = padded.reshape(-1, padded.shape[1] // 32, 2, 16, padded.shape[2] // 32, 2, 16)
    return faces.transpose(0, 1, 4, 2, 5, 3, 6).reshape(-1, 1024)


def bits(values):
    return np.asarray(values, np.float32).view(np.uint32)


def truncated(values, fraction_bits=7):
    return (bits(values) & np.uint32(0xFFFFFFFF << (23 - fraction_bits) & 0xFFFFFFFF)).view(np.float32)


def nearest_even(values):
    words = bits(values)
    return truncated((words + np.uint32(0x7FFF) + (words >> 16 & 1)).view(np.float32))


def nearest_away(values):
    return truncated((bits(values) + np.uint32(0x8000)).view(np.float32))
