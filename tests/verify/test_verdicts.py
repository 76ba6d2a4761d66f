"""Verdicts that must not mislead: stand-ins, rounded inputs, unused parameters, boards and TOSA's allowances."""

import pytest

SOFTPLUS = ["softplus", "--dtype", "float32", "--input", "values:-1e7"]
LOG = ["log", "--max-ulp", "1", "--input", "uniform:0.01:2", "--shape", "64,64"]


@pytest.mark.parametrize(
    "command", [["run", *SOFTPLUS], ["explain", *SOFTPLUS], ["run", "exp(cos(x))"], ["sweep", "cos", "--max-ulp", "1"]]
)
def test_a_stand_in_is_not_judged_and_says_so_first(sfpusim, command):
    text = sfpusim(*command).stdout
    assert text.startswith("Not judged") and "--release ttnn" in text
    assert "PASS" not in text and "Nothing is lost" not in text
    assert sfpusim.json(*command)["judged"] is False


def test_no_page_or_table_passes_a_stand_in(sfpusim):
    sfpusim("explain", *SOFTPLUS, "--html", "explain.html")
    table = sfpusim("compare", "cos", "--shape", "32,32", "--html", "compare.html").stdout
    for text in [table, *(path.read_text() for path in sfpusim.folder.glob("*.html"))]:
        assert "not judged" in text and "PASS" not in text
    assert sfpusim.json("run", *LOG)["judged"] is True


def test_a_failure_that_rounded_inputs_would_mend_says_so(sfpusim):
    assert "it passes with --round-inputs" in sfpusim("run", *LOG, status=(1,)).stdout
    assert sfpusim.json("run", *LOG, "--round-inputs", status=(0,))["max_ulp"] <= 1
    assert sfpusim.json("explain", *LOG)["cheapest_remedy"] == "--round-inputs"
    assert "--round-inputs" not in sfpusim("run", *LOG, "--release", "2025-06", status=(1,)).stdout


@pytest.mark.parametrize("dtype", ["bfloat16", "bfloat8_b", "bfloat4_b"])
def test_rounded_inputs_are_the_devices(sfpusim, dtype):
    options = ["--dtype", dtype, "--input", "normal:0:3", "--shape", "40,50", "--round-inputs"]
    assert sfpusim.json("run", "abs", *options)["max_atol"] == 0
    sfpusim("trace", "record", "abs", *options, "--output", "t.json")
    assert sfpusim.json("trace", "replay", "t.json")["traces"][0]["status"] == "same"


def test_each_row_of_a_comparison_rounds_to_its_own_dtype(sfpusim):
    options = ["--arch", "wormhole", "--shape", "32,32", "--round-inputs"]
    rows = sfpusim.json("compare", "log", "--dtype", "bfloat16,float32", *options)["rows"]
    assert [row["max_atol"] for row in rows] == [
        sfpusim.json("run", "log", "--dtype", dtype, *options)["max_atol"] for dtype in ("bfloat16", "float32")
    ]


def test_a_parameter_that_the_kernel_never_reads_is_refused(sfpusim):
    (sfpusim.folder / "k.s").write_text("SFPLOADI L0, bf16(gain), 0  # not bogus\nSFPSTORE 0, L0, 0, 0\n")
    sfpusim("run", "k.s", "--param", "gain=2")
    sfpusim("run", "k.s", "--param", "gain=2", "--param", "k=1", "--golden", "k * x", status=(1,))
    assert "'bogus'" in sfpusim.error("run", "k.s", "--param", "gain=2", "--param", "bogus=1")


def test_sfpi_source_takes_no_parameter(sfpusim, toolchain):
    (sfpusim.folder / "k.h").write_text('#include "sfpi.h"\ninline void f() { sfpi::dst_reg[0] = 1.0f; }\n')
    assert "'bogus'" in sfpusim.error("run", "k.h", "--call", "f()", "--param", "bogus=1")


@pytest.mark.parametrize("op", ["std", "var(x)", "ttnn.mean(x)", "softmax"])
def test_an_op_of_ttnns_is_no_slip(sfpusim, op):
    message = sfpusim.error("run", op)
    assert "--release ttnn" in message and "did you mean" not in message


@pytest.mark.parametrize(
    ("board", "cores"), [("p100", 110), ("P150", 110), ("n300", 56), ("n150", 64), ("blackhole", 130)]
)
def test_a_board_has_its_own_cores(sfpusim, board, cores):
    options = ["neg", "--shape", "32", "--arch", board]
    assert sfpusim.json("run", *options)["cores"] == sfpusim.json("compare", *options)["rows"][0]["cores"] == cores
    assert sfpusim.json("run", *options, "--cores", "3")["cores"] == 3


def test_precision_is_ruled_out_only_if_exact_arithmetic_fails(sfpusim):
    case = ["explain", "x * sigmoid(1.702 * x)", "--dtype", "bfloat8_b", "--golden", "gelu(x)", "--shape", "64,64"]
    assert "no precision can mend" not in sfpusim(*case, "--pcc", "0.9999").stdout
    report = sfpusim.json(*case, "--pcc", "0.99999999")
    assert any("no precision can mend" in rung["message"] for rung in report["rungs"])


def test_the_packers_share_of_bfloat4_b_is_what_rounding_would_remove(sfpusim):
    report = sfpusim.json("explain", "typecast", "--output-dtype", "bfloat4_b", "--input", "normal:0:3")
    rounded = sfpusim.json("run", "identity", "--dtype", "bfloat4_b", "--input", "normal:0:3")
    [share] = [cause["share"] for cause in report["causes"] if cause["kind"] == "pack-rounding"]
    assert share == pytest.approx(1 - (1 - rounded["pcc"]) / (1 - report["pcc"]), abs=0.01)
    [remedy] = [remedy for remedy in report["remedies"] if "on the host" in remedy["change"]]
    assert remedy["passed"] and not report["passed"]


@pytest.mark.parametrize(
    ("case", "passed"),
    [
        ("recip", True),
        ("1/x --dtype float32 --release 2023-12", False),
        ("log --input values:1e-39,1", True),
        ("rsqrt --input values:1e-39,4 --release 2026-08", True),
        ("mul --dtype float32 --input values:1e-39 --input values:1e30", True),
        ("log --input values:1e-39,1 --release 2026-09 --arch blackhole", False),  # Gives +inf.
        ("via.op --dtype float32 --output-dtype bfloat16 --input values:1.007,-1.007", True),
    ],
)
def test_tosas_allowances(sfpusim, case, passed):
    (sfpusim.folder / "via.op").write_text("op cut(x)\n  means x\n  launch\n    set fp32_dest = false\n    d0 = x\n")
    assert sfpusim.json("run", *case.split(), "--tosa")["passed"] == passed


def test_tosa_names_its_version_and_the_drafts_allowance(sfpusim):
    text = sfpusim("run", "add", "--tosa", "--input", "uniform:0:1", "--input", "uniform:0:1", status=(1,)).stdout
    assert "TOSA 1.0" in text and "TOSA 1.1 allows bfloat16 add, sub and mul 1 ULP. This result meets that" in text
