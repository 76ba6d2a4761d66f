"""`cycles` on ttnn programs."""

import json

import pytest

pytestmark = pytest.mark.unsanitized

PROGRAM = """import torch, ttnn
device = ttnn.open_device(device_id=0)
x = ttnn.from_torch(torch.ones(1024, 1024).bfloat16(), layout=ttnn.TILE_LAYOUT, device=device)
ttnn.abs(x)
ttnn.log(x)
"""


def test_the_cycles_of_each_op_and_their_timeline(sfpusim, ttnn_python, tmp_path):
    (tmp_path / "a.py").write_text(PROGRAM)
    report = sfpusim.json("cycles", "a.py", "--python", ttnn_python, "--timeline", "t.json")
    upload, light, heavy = report["ops"]
    assert upload["cycles"] == 0
    # 2 MiB go each way through 12 banks, at 22.2 bytes a cycle.
    assert 1 <= light["cycles"] / (2 * 2**21 / 12 / 22.2) < 1.5
    assert light["bound"] in ("reading", "writing")
    assert heavy["stages"]["sfpu"] > 2 * light["stages"]["sfpu"]
    assert sum(report["stages"].values()) == report["cycles"] == light["cycles"] + heavy["cycles"]

    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert [event["ts"] for event in events if event["name"] == "ttnn.log, line 5"] == [
        cycles / 1000 for cycles in (light["cycles"], report["cycles"])
    ]
    spans = [event for event in events if event["ph"] == "X"]
    assert {"reading", "unpack", "sfpu", "pack", "writing"} <= {span["name"] for span in spans}
    assert max(span["ts"] + span["dur"] for span in spans) == pytest.approx(report["device_seconds"] * 1e6)
    assert sfpusim.json("cycles", "a.py", "--python", ttnn_python, "--threads", 2)["ops"] == report["ops"]


def test_kernels_outside_the_ops_are_not_passed_over(sfpusim, ttnn_python, tmp_path):
    (tmp_path / "a.py").write_text(
        PROGRAM.replace("ttnn.log(x)", "ttnn._ttnn.operations.unary.abs(x)\nttnn.deallocate(x)")
    )
    report = sfpusim.json("cycles", "a.py", "--python", ttnn_python)
    stray, _, rest = report["notes"][0].partition(" ")
    assert int(stray.replace(",", "")) == pytest.approx(report["cycles"], rel=0.05)
    assert rest.startswith("more cycles are in no op")


def test_where_nothing_can_be_counted(sfpusim, ttnn_python, tmp_path):
    (tmp_path / "a.py").write_text("import torch, ttnn\nttnn.from_torch(torch.ones(32, 32))\n")
    assert "no cycles were counted" in sfpusim.error("cycles", "a.py", "--python", ttnn_python)
    assert "slow dispatch" in sfpusim.error("cycles", "a.py", "--python", ttnn_python, "--dispatch", "fast")
    assert "only to a ttnn program" in sfpusim.error("cycles", "exp", "--timeline", "t.json")
