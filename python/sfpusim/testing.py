"""tt-metal's assertions, whose failure message is the explanation."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sfpusim import _arrays, _native, _stand_ins
from sfpusim._api import explain
from sfpusim._case import name_of
from sfpusim.ttnn.tensor import Tensor, origin_of, plain_values

__all__ = ["assert_with_pcc", "assert_with_ulp", "check_with_pcc", "explain_difference"]

_FRACTION_BITS = {"bfloat16": 7, "float32": 23, "float64": 23}


def _format_of(tensor: Any, by_value: bool = True) -> str:
    """The dtype in whose units a ULP is counted. tt-metal counts bfloat8_b in those of bfloat16."""
    origin = origin_of(tensor) if by_value or isinstance(tensor, Tensor) else None
    name = name_of(origin.dtype) if origin is not None else _arrays.to_native(tensor).element.name
    return {"bfloat8_b": "bfloat16", "bfloat4_b": "bfloat16"}.get(name, name)


def _rounded(values: NDArray[Any], dtype: str) -> NDArray[Any]:
    """To nearest-even, as PyTorch converts."""
    if dtype not in ("bfloat16", "float32"):
        return values
    with np.errstate(over="ignore"):
        single = values.astype(np.float32).reshape(-1)
    if dtype == "bfloat16":
        bits = single.view(np.uint32)
        single = np.where(np.isnan(single), single, ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32))
    return single.reshape(values.shape)


def _max_ulp(expected: Any, actual: Any) -> float:
    """ttnn's count: a unit is the gap above the golden once that is rounded to the result's dtype. Denormals count."""
    dtype = _format_of(actual)
    golden = plain_values(expected)
    result = _rounded(plain_values(actual), _format_of(expected, by_value=False))
    finite = np.isfinite(golden) & np.isfinite(result)
    golden, result = golden[finite].astype(np.float64), result[finite].astype(np.float64)
    unit: Any = 1.0
    if dtype in _FRACTION_BITS:
        magnitude = np.clip(np.abs(_rounded(golden, dtype)), 2.0**-126, np.finfo(np.float32).max)
        unit = np.ldexp(1.0, np.frexp(magnitude)[1] - 1 - _FRACTION_BITS[dtype])
    return float(np.max(np.abs(result - golden) / unit, initial=0))


def _skip_stand_ins(*tensors: Any) -> None:
    __tracebackhide__ = True
    origins = [origin_of(tensor) for tensor in tensors]
    _stand_ins.skip_under_pytest(op for origin in origins if origin is not None for op in origin.node.stand_ins)


def _shape_problem(expected: Any, actual: Any) -> str:
    shapes = list(plain_values(expected).shape), list(plain_values(actual).shape)
    return "" if shapes[0] == shapes[1] else "the expected shape is {}, but the actual shape is {}".format(*shapes)


def _measure(expected: Any, actual: NDArray[Any], dtype: str) -> _native.Metrics:
    golden = _arrays.to_native(plain_values(expected))
    return _native.metrics(golden, _arrays.to_native(actual), dtype.replace("float64", "float32"))


def explain_difference(expected: Any, actual: Any, **checks: Any) -> str:
    """Why two tensors differ, if either came from `sfpusim.ttnn`. Tests often pass them in the other order."""
    for result, golden in ((actual, expected), (expected, actual)):
        origin = origin_of(result)
        if origin is not None and (origin.node.op or origin_of(golden) is None):
            return str(explain(origin, golden=plain_values(golden).reshape(origin.shape), **checks))
    if "sfpusim.program.recorder" in sys.modules:
        return ""  # The real ttnn made them, and the plugin explains the test.
    return (
        "Neither tensor came from sfpusim.ttnn.to_torch, so there is no graph to explain. For a card's output, call "
        "sfpusim.explain(op, x, device_output=actual, golden=expected)."
    )


def check_with_pcc(expected_pytorch_result: Any, actual_pytorch_result: Any, pcc: float = 0.9999) -> tuple[bool, str]:
    """The verdict and a message, which on a failure is the explanation."""
    expected, actual = expected_pytorch_result, actual_pytorch_result
    if problem := _shape_problem(expected, actual):
        return False, problem
    _skip_stand_ins(expected, actual)
    formats = _format_of(expected, by_value=False), _format_of(actual)
    result = _rounded(plain_values(actual), formats[0])  # ttnn compares in the golden's dtype.
    metrics = _measure(expected, result, formats[1])
    if metrics.pcc >= pcc:
        return True, f"PCC: {metrics.pcc}"
    if not metrics.pcc_degenerate:
        return False, f"PCC: {metrics.pcc}, below {pcc}\n\n{explain_difference(expected, actual, pcc=pcc)}"
    # A constant has no correlation. tt-metal's newest rule then asks for closeness, in the coarser side's precision.
    rtol = 4 * 2.0**-7 if "bfloat16" in formats else 1e-5
    if np.allclose(result, plain_values(expected), rtol=rtol, atol=1e-4, equal_nan=True):
        return True, "PCC: 1.0 (one side is constant, and the two are close)"
    return False, f"One side is constant, and the two are not close\n\n{explain_difference(expected, actual, pcc=pcc)}"


def assert_with_pcc(expected_pytorch_result: Any, actual_pytorch_result: Any, pcc: float = 0.9999) -> tuple[bool, str]:
    __tracebackhide__ = True
    passed, message = check_with_pcc(expected_pytorch_result, actual_pytorch_result, pcc)
    if not passed:
        raise AssertionError(message)
    return passed, message


def assert_with_ulp(
    expected_result: Any, actual_result: Any, ulp_threshold: float = 10, allow_nonfinite: bool = False
) -> tuple[bool, str]:
    """A non-finite result fails, unless it is allowed and the expected value is the same."""
    __tracebackhide__ = True
    if problem := _shape_problem(expected_result, actual_result):
        raise AssertionError(problem)
    _skip_stand_ins(expected_result, actual_result)
    metrics = _measure(expected_result, plain_values(actual_result), _format_of(actual_result))
    max_ulp = _max_ulp(expected_result, actual_result)
    message = f"Max ULP Delta: {max_ulp}"
    if metrics.nonfinite_mismatches:
        problem = f"{metrics.nonfinite_mismatches} elements are NaN or infinite on one side only, or of another kind"
    elif not allow_nonfinite and not np.isfinite(plain_values(actual_result)).all():
        problem = "The result has non-finite values, and allow_nonfinite is not set"
    elif max_ulp > ulp_threshold:
        problem = f"{message}, above {ulp_threshold}"
    if problem:
        raise AssertionError(
            f"{problem}\n\n{explain_difference(expected_result, actual_result, max_ulp=ulp_threshold)}"
        )
    return True, message
