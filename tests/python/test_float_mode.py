"""No result depends on the floating-point mode that the caller left, and the caller gets its mode back."""

import contextlib
import ctypes
import ctypes.util
import platform

import numpy as np
import pytest
import sfpusim

LIBM = ctypes.CDLL(ctypes.util.find_library("m"))
DIRECTED = [field << (10 if platform.machine() == "x86_64" else 22) for field in (1, 2, 3)]


@contextlib.contextmanager
def rounding(mode):
    assert LIBM.fesetround(mode) == 0
    try:
        yield
        assert LIBM.fegetround() == mode
    finally:
        LIBM.fesetround(0)


@pytest.mark.parametrize("mode", DIRECTED)
@pytest.mark.parametrize("op", ["log", "x * y + 0.1", "logit(x, eps=0.3)", "cos", "prod(x, dim=0)"])
def test_the_rounding_mode_changes_nothing(mode, op):
    def run():
        return sfpusim.run(op, dtype="float32", shape=(128, 256), threads=3, pcc=0.3)

    expected = run()
    with rounding(mode):
        result = run()
    np.testing.assert_array_equal(result.output, expected.output)
    assert result == expected
