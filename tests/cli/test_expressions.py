"""Expressions as ttnn, PyTorch and Python spell them: each is read rightly, or refused with the way to write it."""

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("expression", "values", "dtype"),
    [
        ("(1<x) * (x<2)", [0, 1, 0], "bfloat16"),
        ("(1<x) < 1", [1, 0, 0], "bfloat16"),
        ("ttnn.typecast(x, ttnn.int32)", [0, 1, 3], "int32"),
        ("ttnn.typecast(x, ttnn.bfloat16, ttnn.float32)", [0, 1.5, 3], "float32"),
        ("ttnn.add(x, 1, memory_config=ttnn.DRAM_MEMORY_CONFIG)", [1, 2.5, 4], "bfloat16"),
        ("neg(x, memory_config=ttnn.MemoryConfig(ttnn.BufferType.L1), queue_id=0)", [0, -1.5, -3], "bfloat16"),
    ],
)
def test_it_is_read(sfpusim, tmp_path, expression, values, dtype):
    report = sfpusim.json("run", expression, "--input", "values:0,1.5,3", "--output", "y.npy")
    assert (np.load(tmp_path / "y.npy").ravel().tolist(), report["output_dtype"]) == (values, dtype)


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["1<x<2"], "comparisons do not chain"),
        (["1 < x & x < 2"], "comparisons do not chain"),
        (["x == y != 1"], "comparisons do not chain"),
        (["abs", "--golden", "where(0 <= x <= 1, x, 0)"], "comparisons do not chain"),
        (["abs", "--golden", "logit(x, eps=0.1, eps=0.2)"], "'eps' is given twice"),
        (["x.log()"], "write log(x) for x.log()"),
        (["(x + 1).log()"], "method calls are not read"),
        (["exp(x).clamp(min=0)"], "method calls are not read"),
        (["typecast(x, 4)"], "too many arguments"),
        (["-x**2"], "put it in brackets: '(-x**2)'"),
        (["-hardtanh(x)"], "put it in brackets"),
    ],
)
def test_it_is_refused(sfpusim, words, advice):
    assert advice in sfpusim.error("run", *words)
