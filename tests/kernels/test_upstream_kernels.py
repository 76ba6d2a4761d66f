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


def known_faults(line):
    """The kinds of diagnostic that a kernel has earned."""
    if line["kernel"] == "tiled_prod":  # It takes nine steps a face.
        return {"out-of-tile"}
    if line["kernel"] == "bitwise_not" or (line["kernel"], line["arch"]) == ("rand", "wormhole"):
        return {"reserved-bits"}  # In an SFPNOT, and an SFPMAD with a mode that only Blackhole has.
    return set()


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
    assert {found["kind"] for found in result["diagnostics"]} == known_faults(line)


# Cycles per tile on Wormhole cards with bfloat8_b data: medians of the measurements in Tenstorrent's tt-budabackend
# (commit 47dbf455, perf_lib/op_model/scripts/perf_data).
MEASURED_CYCLES = {
    "exp": 1771,
    "log": 717,
    "recip": 909,
    "abs": 173,
    "tanh": 205,
    "exp_approx": 813,
    "recip_approx": 781,
    "gelu_approx": 269,
    "sigmoid_appx": 269,
}


@pytest.mark.parametrize("name", MEASURED_CYCLES)
def test_cycles_are_within_5_percent_of_silicon(sfpusim, metal_059, name):
    result = sfpusim.json("run", *kernel(metal_059, name), "--dtype", "bfloat8_b")
    assert result["cycles_per_tile"] == pytest.approx(MEASURED_CYCLES[name], rel=0.05)


@pytest.mark.parametrize(
    ("name", "golden", "values", "kind"),
    [
        ("i1", "i1(x)", "uniform:1:4", "approximation"),
        ("llk_celu", "celu(x, 1)", "uniform:-2:-0.5", "approximation"),
        ("log", "log(x)", "uniform:-4:-1", "special-value"),
        ("isnan", "isnan(x)", "values:1,nan,inf,2", "special-value"),
    ],
)
def test_explain_blames_a_faulty_kernel(sfpusim, metal_059, name, golden, values, kind):
    result = sfpusim.json("explain", *kernel(metal_059, name), "--golden", golden, "--input", values, "--max-ulp", 8)
    assert not result["passed"]
    assert result["causes"][0]["kind"] == kind
    assert result["causes"][0]["share"] > 0.9


def test_explain_points_at_the_store_that_leaves_the_tile(sfpusim, metal_059):
    (found,) = sfpusim.json("explain", *kernel(metal_059, "tiled_prod"), "--golden", "x")["diagnostics"]
    assert found["kind"] == "out-of-tile"
    assert "dst_reg[0] =" in (metal_059 / found["file"]).read_text().splitlines()[found["line"] - 1]


def test_a_two_operand_kernel(sfpusim, metal_059):
    call = "_calculate_sfpu_binary_<false, BinaryOp::SUB, 8>(1)"
    operands = ["--input", "randint:0:100", "--input", "randint:0:100"]
    sfpusim("run", "ckernel_sfpu_binary.h", "--call", call, *operands, "--golden", "x - y", "--max-ulp", 0)


def test_an_edited_copy_of_an_llk_header_replaces_the_original(sfpusim, metal_059):
    header, *options = kernel(metal_059, "llk_square")
    (sfpusim.folder / header.name).write_text(header.read_text().replace("in * in", "in + in"))
    sfpusim("run", header.name, *options, "--input", "randint:0:100", "--golden", "2 * x", "--max-ulp", 0)
