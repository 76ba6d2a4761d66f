"""tt-metal's own kernels, compiled as they are. tests/data/upstream-kernels says where the expected values come from.

Compiling them all takes minutes, so only a sample runs unless SFPUSIM_ALL_KERNELS is set.
"""

import hashlib
import json
import lzma
import os
from pathlib import Path

import numpy as np
import pytest

EXPECTED = Path(__file__).parent.parent / "data/upstream-kernels/expected.jsonl.xz"
LINES = [json.loads(line) for line in lzma.decompress(EXPECTED.read_bytes()).splitlines()]
DTYPES = {"bf16": "bfloat16", "fp32": "float32", "int32": "int32", "uint16": "uint16"}


def label(line):
    return f"{line['kernel']}-{line['arch']}-{line['dst_bits']}"


def kernel(metal, name):
    """The arguments that name a kernel, as built for Wormhole."""
    line = next(line for line in LINES if line["kernel"] == name and line["arch"] == "wormhole")
    return arguments(metal, line)


def arguments(metal, line):
    return [metal / line["header"], "--arch", line["arch"], "--init", line["init"], "--call", line["calculate"]]


def inputs(bits):
    index = np.arange(65536, dtype=np.uint32)
    if bits == 16:
        return index.astype(np.uint16)
    return index << 16 | np.where(index % 128 == 0, 0, index * 40503 & 0xFFFF).astype(np.uint32)


@pytest.mark.parametrize("line", LINES if os.environ.get("SFPUSIM_ALL_KERNELS") else LINES[::27], ids=label)
def test_output_and_instruction_count(sfpusim, metal_059, line):
    np.save(sfpusim.folder / "x.npy", inputs(line["dst_bits"]))
    formats = []
    if "uint16" in (line["in_format"], line["out_format"]):
        formats = ["--dtype", DTYPES[line["in_format"]], "--output-dtype", DTYPES[line["out_format"]]]
    result = sfpusim.json(
        "run", *arguments(metal_059, line), "--raw", "--cores", 1, "--input", "x.npy", "--output", "y.npy", *formats
    )
    output = np.load(sfpusim.folder / "y.npy").ravel()
    samples = line["samples"]
    assert [hex(output[sample["index"]]) for sample in samples] == [hex(int(sample["out"], 16)) for sample in samples]
    assert hashlib.sha256(output.tobytes()).hexdigest() == line["sha256"]
    assert result["sfpu_insns_per_tile"] == line["sfpu_insns_per_tile"]
    assert result["diagnostics"] == []
