"""`diff`, traces of programs and `compare PROGRAM.py`, on a copy of ttnn with one coefficient of gelu changed."""

import csv
import fcntl
import io
import json
import os
import shutil
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

pytestmark = pytest.mark.unsanitized

HEADER = "tt_metal/hw/ckernels/wormhole_b0/metal/llk_api/llk_sfpu/ckernel_sfpu_gelu.h"
PROGRAM = """import sys, torch, ttnn
device = ttnn.open_device(device_id=0)
x = torch.linspace(-2, float(sys.argv[1]), 256 * 256).reshape(256, 256).bfloat16()
x = ttnn.neg(ttnn.from_torch(x, layout=ttnn.TILE_LAYOUT, device=device))
x = ttnn.gelu(x)
print(ttnn.to_torch(ttnn.neg(x)))
"""


@pytest.fixture(scope="module")
def edited(ttnn_python):
    """An interpreter whose ttnn is links to the pinned one, but for the header. It is kept, and so are its kernels."""
    pinned = ttnn_python.parent.parent
    prefix = pinned.with_name(pinned.name + "-edited")
    (original,) = pinned.glob("lib/python3.??/site-packages/ttnn")
    copy = prefix / original.relative_to(pinned)
    with pinned.with_name("edited.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Another worker may be making it.
        if not (prefix / "ready").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            subprocess.run([ttnn_python, "-m", "venv", "--without-pip", "--system-site-packages", prefix], check=True)
            shutil.copytree(original, copy, True, shutil.ignore_patterns("sfpi", "__pycache__"), os.symlink)
            for shared in ("runtime/sfpi", "../ttnn.libs"):
                (copy / shared).symlink_to((original / shared).resolve())
            # ttnn takes the real place of __init__.py for its root.
            for name, old, new in [("__init__.py", "", ""), (HEADER, "-6.6361041488e-02f", "-6.6461041488e-02f")]:
                text = (original / name).read_text()
                assert old in text
                (copy / name).unlink()
                (copy / name).write_text(text.replace(old, new))
            (prefix / "ready").touch()
    return prefix / "bin/python"


@pytest.fixture
def program(tmp_path):
    (tmp_path / "model.py").write_text(PROGRAM)
    return "model.py"


def test_diff_names_gelu_and_nothing_else(sfpusim, ttnn_python, edited):
    files = ["--junit", "diff.xml", "--markdown", "diff.md"]
    found = sfpusim.json("diff", ttnn_python, edited, "neg", "gelu", "--arch", "wh", *files, status=(1,))
    gelu, neg = found["rows"]
    assert [(row["op"], row["status"]) for row in (gelu, neg)] == [("gelu", "bits"), ("neg", "same")]
    assert (neg["differing"], neg["new"]["max_ulp"]) == (0, 0)
    assert gelu["new"]["cycles"] > neg["new"]["cycles"] >= 2 * 2**17 / 12 / 22.2  # The time of the DRAM traffic.
    assert gelu["differing"] > 0
    assert gelu["example"]["old"] != gelu["example"]["new"]
    assert "The bits changed in gelu." in (sfpusim.folder / "diff.md").read_text()
    cases = ET.parse(sfpusim.folder / "diff.xml").findall(".//testcase")
    assert [case.get("name") for case in cases if case.find("failure") is not None] == ["gelu"]


def test_diff_runs_on_dask(ttnn_python, build, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.syspath_prepend(build / "python")
    import sfpusim

    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, **local) as cluster, distributed.Client(cluster) as client:
        found = sfpusim.diff(ttnn_python, ttnn_python, "neg", arch="wormhole", executor=client)
    assert (found.passed, [row.status for row in found.rows]) == (True, ["same"])
    assert "None changed." in found.markdown()


def test_a_programs_trace_names_the_first_op_that_changed(sfpusim, ttnn_python, edited, program):
    sfpusim("trace", "record", program, "--python", ttnn_python, "--output", "traces/t.json", "--", "2")
    path = sfpusim.folder / "traces/t.json"
    trace = json.loads(path.read_text())
    assert (trace["program"]["path"], trace["program"]["arguments"]) == ("../model.py", ["2"])
    assert str(ttnn_python) not in path.read_text()
    assert all(len(op["sha256"]) == 64 for op in trace["ops"])
    assert "sfpi" in trace["tools"]["compiler"]

    trace["tools"]["ttnn"] = "0.1"
    path.write_text(json.dumps(trace))
    (same,) = sfpusim.json("trace", "replay", "traces", "--python", ttnn_python, status=(0,))["traces"]
    assert same["status"] == "same"
    assert same["notes"][0].startswith("recorded with ttnn 0.1, and replayed with")
    (changed,) = sfpusim.json("trace", "replay", "traces", "--python", edited, status=(1,))["traces"]
    assert changed["message"] == "first difference at op 3, ttnn.gelu, line 5"


def test_cycles_that_were_not_counted_are_no_change_and_meet_no_budget(sfpusim, ttnn_python, program, monkeypatch):
    sfpusim("trace", "record", program, "--python", ttnn_python, "--output", "traces/a.json", "--", "2")
    trace = json.loads((sfpusim.folder / "traces/a.json").read_text())
    (sfpusim.folder / "traces/b.json").write_text(json.dumps(trace | {"budget": {"cycles": trace["cycles"]}}))
    monkeypatch.setenv("SFPUSIM_CYCLES", "0")
    plain, limited = sfpusim.json("trace", "replay", "traces", "--python", ttnn_python, status=(2,))["traces"]
    assert (plain["status"], plain["notes"]) == ("same", ["cycles are not compared, since the replay counted none"])
    assert (limited["status"], "slow dispatch" in limited["message"]) == ("error", True)


def test_compare_finds_where_two_installations_part(sfpusim, ttnn_python, edited, program):
    options = ["--arch", "wh", "--python", f"{ttnn_python},{edited},absent", "--csv", "rows.csv", "--html", "page.html"]
    found = json.loads(sfpusim("compare", program, *options, "--json", "--", "2").stdout)
    assert [row["unavailable"] is None for row in found["rows"]] == [True, True, False]
    assert [pair["first_op"] for pair in found["pairs"]] == [{"index": 2, "op": "ttnn.gelu", "line": 5}]
    assert found["conclusion"][0].startswith(str(ttnn_python))
    table = list(csv.DictReader(io.StringIO((sfpusim.folder / "rows.csv").read_text())))
    assert [float(line["relative_error"]) for line in table[:2]] == [row["relative_error"] for row in found["rows"][:2]]
    assert "Where the accuracy is lost" in (sfpusim.folder / "page.html").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["diff", "absent", "absent"], "cannot start"),
        (["diff", "PYTHON", "PYTHON", "neg", "--arch", "gs"], "not on 'gs'"),
        (["diff", "PYTHON", "PYTHON", "neg", "--dtype", "int4"], "int4"),
        (["diff", "python3", "PYTHON", "neg", "--junit", "absent/d.xml"], "absent"),
        (["compare", "log", "model.py"], "alone"),
        (["compare", "model.py", "--dtype", "bf16"], "does not apply"),
        (["trace", "record", "absent.py", "--output", "t.json", "--python", "PYTHON"], "absent.py"),
        (["trace", "record", "model.py", "--output", "model.py"], "would replace"),
    ],
)
def test_refusals(sfpusim, ttnn_python, program, words, message):
    assert message in sfpusim.error(*(ttnn_python if word == "PYTHON" else word for word in words))
    assert [Path(path).name for path in sfpusim.folder.iterdir()] == [program]
