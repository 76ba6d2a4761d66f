"""Traces of sweeps, and recording for several chips and dtypes."""

import json

import pytest

# The identity, but for one input.
RARE = "return where(eq(x, {}), 0, x)\n"


def test_a_fault_on_one_input_is_seen_and_placed(sfpusim):
    op = sfpusim.folder / "rare.op"
    op.write_text(RARE.format("2**-20"))
    for name, options in [("sweep", ["--sweep"]), ("sample", []), ("range", ["--range", "1:2"])]:
        sfpusim("trace", "record", op.name, "--golden", "x", *options, "--output", f"traces/{name}.json")
    assert sfpusim.json("trace", "replay", "traces", "--threads", "3")["passed"]
    op.write_text(RARE.format("-3 * 2**40"))
    ranged, sampled, swept = sfpusim.json("trace", "replay", "traces", status=(1,))["traces"]
    assert (ranged["status"], sampled["output"], swept["status"]) == ("same", None, "changed")
    assert swept["message"] == "first difference for x between -2^49 and -2^41"
    assert sfpusim.json("trace", "replay", "traces", "--update")["passed"]
    assert {trace["status"] for trace in sfpusim.json("trace", "replay", "traces")["traces"]} == {"same"}


def test_a_sweeps_budget_counts_a_result_that_is_wrongly_zero(sfpusim):
    op = sfpusim.folder / "rare.op"
    op.write_text(RARE.format(7))
    options = ["--golden", "x", "--range", "1:4", "--budget", "ulp=1"]
    assert sfpusim.json("trace", "record", op.name, *options, "--output", "t.json")["max_ulp"] == 0
    op.write_text(RARE.format(3))
    assert sfpusim.json("trace", "replay", "t.json", status=(1,))["traces"][0]["status"] == "over-budget"


def test_one_command_records_each_chip_and_dtype_that_exists(sfpusim):
    lists = ["--arch", "all", "--dtype", "bf16,fp32"]
    found = sfpusim.json("trace", "record", "exp", "--shape", "32,32", *lists, "--output", "traces/exp.json")
    assert [each["trace"] for each in found["unavailable"]] == ["traces/exp-grayskull-float32.json"]
    assert len(found["traces"]) == 5
    for path in (sfpusim.folder / "traces").iterdir():
        case = json.loads(path.read_text())["case"]
        assert path.name == f"exp-{case['arch']}-{case['dtype']}.json"
    assert len(sfpusim.json("trace", "replay", "traces", status=(0,))["traces"]) == 5


def test_a_trace_of_sfpi_source_notes_its_compiler(sfpusim, toolchain):
    (sfpusim.folder / "k.h").write_text('#include "sfpi.h"\ninline void k() { sfpi::dst_reg[0] = 1.0f; }\n')
    sfpusim("trace", "record", "k.h", "--call", "k()", "--shape", "32,32", "--output", "t.json")
    path = sfpusim.folder / "t.json"
    assert toolchain["version"] in json.loads(path.read_text())["tools"]["compiler"]
    path.write_text(path.read_text().replace(toolchain["version"], "older"))
    assert "recorded with compiler older" in sfpusim("trace", "replay", "t.json").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sweep", "--budget", "pcc=0.9"], "no PCC"),
        (["--sweep", "--input", "uniform:0:1"], "--range"),
        (["--arch", "wh,quasar"], "quasar"),
        (["--dtype", "bf16,fp64"], "fp64"),
    ],
)
def test_refusals_write_nothing(sfpusim, options, message):
    assert message in sfpusim.error("trace", "record", "exp", *options, "--output", "t.json")
    assert not list(sfpusim.folder.iterdir())
