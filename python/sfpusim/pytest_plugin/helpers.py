"""The commonest of tt-metal's test helpers, for a test file that has been copied out of its tree."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pytest

from sfpusim import _arrays
from sfpusim.testing import assert_with_pcc, assert_with_ulp, check_with_pcc
from sfpusim.ttnn.device import is_blackhole, is_grayskull, is_wormhole_b0
from sfpusim.ttnn.tensor import plain_values

__all__ = [
    "assert_allclose",
    "assert_equal",
    "assert_with_pcc",
    "assert_with_ulp",
    "check_with_pcc",
    "is_blackhole",
    "is_grayskull",
    "is_wormhole_b0",
    "skip_for_blackhole",
    "skip_for_grayskull",
    "skip_for_wormhole_b0",
    "torch_random",
]


def assert_allclose(expected_result: Any, actual_result: Any, rtol: float = 1e-5, atol: float = 1e-8) -> None:
    expected, actual = plain_values(expected_result), plain_values(actual_result)
    assert expected.shape == actual.shape
    np.testing.assert_allclose(actual, expected, rtol, atol)


def assert_equal(expected_pytorch_result: Any, actual_pytorch_result: Any) -> None:
    assert_allclose(expected_pytorch_result, actual_pytorch_result, 0, 0)


def torch_random(shape: Sequence[int], low: float, high: float, dtype: Any) -> Any:
    torch = _arrays.import_torch()
    if dtype.is_floating_point:
        return torch.empty(shape, dtype=dtype).uniform_(low, high)
    return torch.randint(low, high, shape, dtype=dtype)


def _skip_on(is_chip: Callable[[], bool]) -> Callable[..., pytest.MarkDecorator]:
    return lambda reason_str="not for this chip": pytest.mark.skipif(is_chip(), reason=reason_str)


skip_for_blackhole = _skip_on(is_blackhole)
skip_for_grayskull = _skip_on(is_grayskull)
skip_for_wormhole_b0 = _skip_on(is_wormhole_b0)
