"""The 2025-06 kernels give the same bits as tt-metal 0.59's own, compiled unmodified (tests/data/upstream-kernels)."""

import hashlib
import json
import lzma
from pathlib import Path

import numpy as np
import pytest
from device import outputs

EXPECTED = Path(__file__).parent.parent / "data" / "upstream-kernels" / "expected.jsonl.xz"
CASES = [json.loads(line) for line in lzma.decompress(EXPECTED.read_bytes()).splitlines()]

TWINS = {
    **{name: name for name in ["abs", "eqz", "exp", "gelu", "gez", "gtz", "identity", "log", "log1p", "ltz"]},
    **{name: name for name in ["negative", "recip", "relu", "rsqrt", "sigmoid", "sign", "sqrt", "square", "tanh"]},
    "abs_int32": "abs",
    "exp_approx": "exp --approx --release 2023-12",
    "exp_fast_approx": "exp --approx",
    "fill": "fill --param fill_value=3.14159274",
    "gelu_approx": "gelu --approx",
    "ltz_int32": "ltz",
    "recip_approx": "recip --approx",
    "rsub_scalar": "rsub(x,1)",
    "sigmoid_appx": "sigmoid --approx",
    "typecast_fp16b_to_int32": "typecast --output-dtype int32",
    "typecast_fp16b_to_uint16": "typecast --output-dtype uint16",
    "typecast_fp16b_to_uint32": "typecast --output-dtype uint32",
    "typecast_fp32_to_fp16b": "builtin:convert/to_bfloat16.s --param ties_to_even=0",
    "typecast_int32_to_fp32": "typecast --output-dtype float32",
    "typecast_uint16_to_fp16b": "typecast --output-dtype bfloat16",
    "unary_max": "maximum(x,1.5)",
}


def dst_words(bits):
    index = np.arange(65536, dtype=np.uint32)
    if bits == 16:
        return index.astype(np.uint16)
    return index << 16 | np.where(index % 128 == 0, 0, index * 40503 & 0xFFFF).astype(np.uint32)


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if case["kernel"] in TWINS],
    ids=lambda case: f"{case['kernel']}-{case['arch']}-{case['dst_bits']}",
)
def test_same_bits_as_upstream(sfpusim, case):
    op, _, options = TWINS[case["kernel"]].partition(" ")
    if "--release" not in options:
        options += " --release 2025-06"
    options += f" --arch {case['arch']} --dtype {case['in_format']} --raw --cores 1"
    words = dst_words(case["dst_bits"])
    got = outputs(sfpusim, op, words, options=options, dtype=words.dtype)
    assert [hex(got[sample["index"]]) for sample in case["samples"]] == [
        hex(int(s["out"], 16)) for s in case["samples"]
    ]
    assert hashlib.sha256(got.tobytes()).hexdigest() == case["sha256"]
