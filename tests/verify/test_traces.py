"""trace record and trace replay."""

import json
import resource
import shutil
import signal
import subprocess
import xml.etree.ElementTree as ET

import numpy as np
import pytest

KERNEL = """
.init
    SFPLOADI L1, bf16({factor}), 0
.tile
.rept 32
    SFPLOAD  L0, 0, 0, 0
    SFPMAD   L0, L0, L1, L9, 0
    {wait}
    SFPSTORE 0, L0, 0, 0
    TTINCRWC 0, 2, 0, 0
.endr
"""
GRAPH = """
op scale(x)
  means 1.5 * x
  launch
    d0 = x
    sfpu d0, "scale.s"

return neg(scale(abs(x)))
"""


@pytest.fixture
def kernel(tmp_path):
    """Writes scale.s, the second of the three launches of graph.op."""

    def write(factor=1.5, wait="SFPNOP"):
        (tmp_path / "scale.s").write_text(KERNEL.format(factor=factor, wait=wait))

    (tmp_path / "graph.op").write_text(GRAPH)
    write()
    return write


@pytest.fixture
def record(sfpusim, kernel):
    def run(output="t.json", *options, source="uniform:1:2", **keywords):
        return sfpusim.json("trace", "record", "graph.op", "--input", source, "--output", output, *options, **keywords)

    return run


def replayed(sfpusim, *arguments, status, **keywords):
    return sfpusim.json("trace", "replay", *arguments, status=(status,), **keywords)["traces"]


def test_the_recorded_traces_still_hold(sfpusim, root):
    traces = replayed(sfpusim, root / "traces", status=0)
    assert [trace["status"] for trace in traces] == ["same"] * len(list(root.glob("traces/**/*.json")))


@pytest.mark.parametrize(("simd", "threads"), [("portable", 3), ("avx2", 1)])
def test_the_host_does_not_matter(sfpusim, tmp_path, record, simd, threads):
    record("a.json", "--shape", "3,70,45")
    record("b.json", "--shape", "3,70,45", "--threads", threads, env={"SFPUSIM_SIMD": simd})
    first, second = (json.loads((tmp_path / name).read_text()) for name in ("a.json", "b.json"))
    assert first["launches"] == second["launches"]
    assert (
        replayed(sfpusim, "a.json", "--threads", threads, status=0, env={"SFPUSIM_SIMD": simd})[0]["status"] == "same"
    )


def test_the_case_is_recorded_as_resolved(tmp_path, record):
    record()
    case = json.loads((tmp_path / "t.json").read_text())["case"]
    assert "2023-12" < case["release"] < "2100"
    assert (case["dtype"], case["cores"] > 0, case["inputs"][0]["shape"]) == ("bfloat16", True, [256, 256])


def test_a_changed_coefficient_fails_and_names_its_launch(sfpusim, kernel, record):
    record(source="values:-2,4,8")
    kernel(factor=1.75)
    (trace,) = replayed(sfpusim, "t.json", status=1)
    launch = trace["launch"]
    assert (trace["status"], launch["number"], "scale" in launch["site"]) == ("changed", 2, True)
    assert launch["samples"][1] == {"index": 1, "before": "6", "after": "7"}
    assert trace["output"]["samples"][1] == {"index": 1, "before": "-6", "after": "-7"}
    assert trace["figures"]["max_atol"] == {"before": 0, "after": 2, "changed": True}
    assert f"first difference at launch 2, {launch['site']}" in sfpusim("trace", "replay", "t.json", status=(1,)).stdout

    assert replayed(sfpusim, "t.json", "--update", status=0)[0]["status"] == "updated"
    assert replayed(sfpusim, "t.json", status=0)[0]["status"] == "same"


def test_the_same_bits_in_more_cycles_are_a_difference(sfpusim, kernel, record):
    record()
    kernel(wait="SFPNOP; SFPNOP")
    (trace,) = replayed(sfpusim, "t.json", status=1)
    cycles = trace["figures"]["cycles_per_tile"]
    assert (trace["output"], trace["launch"]["number"], cycles["after"] - cycles["before"]) == (None, 2, 32)


def test_metrics_have_a_tolerance(sfpusim, tmp_path, record):
    record()
    trace = json.loads((tmp_path / "t.json").read_text())
    for error, status in [(1e-12, 0), (1e-4, 1)]:
        trace["metrics"]["pcc"] -= error
        (tmp_path / "t.json").write_text(json.dumps(trace))
        replayed(sfpusim, "t.json", status=status)


@pytest.mark.parametrize(
    ("budget", "change", "status"),
    [
        ("ulp=4", {"factor": 1.5078125}, "within-budget"),
        ("ulp=4", {"factor": 1.75}, "over-budget"),
        ("pcc=0.99", {"factor": 1.75}, "within-budget"),
        ("pcc=0.99", {"factor": -1.5}, "over-budget"),
        ("cycles={cycles}", {"factor": 3}, "within-budget"),
        ("cycles={cycles}", {"wait": "SFPNOP; SFPNOP"}, "over-budget"),
    ],
)
def test_budgets(sfpusim, tmp_path, kernel, record, budget, change, status):
    record("t.json", "--budget", budget.format(cycles=record()["cycles_per_tile"]))
    before = (tmp_path / "t.json").read_text()
    kernel(**change)
    over = status == "over-budget"
    assert replayed(sfpusim, "t.json", status=int(over))[0]["status"] == status
    replayed(sfpusim, "t.json", "--update", status=int(over))
    after = (tmp_path / "t.json").read_text()
    assert (after == before, json.loads(after)["budget"]) == (over, json.loads(before)["budget"])


def test_paths_are_relative_to_the_trace(sfpusim, tmp_path, record):
    (tmp_path / "suite").mkdir()
    (tmp_path / "suite/x.json").write_text("[1.5, 2, 3]")
    np.savez(tmp_path / "golden.npz", y=[-2.25, -3, -4.5], other=[0])
    assert record("suite/t.json", "--golden", "golden.npz:y", source="suite/x.json")["max_atol"] == 0
    (tmp_path / "moved").mkdir()
    for name in ("suite", "golden.npz", "graph.op", "scale.s"):
        shutil.move(tmp_path / name, tmp_path / "moved")
    assert [trace["status"] for trace in replayed(sfpusim, "moved", status=0)] == ["same"]

    (tmp_path / "moved/suite/x.json").write_text("[1.5, 2, 5]")
    assert replayed(sfpusim, "moved/suite/t.json", status=1)[0]["message"] == "input 1 changed"


@pytest.mark.parametrize(("count", "files"), [(3, 0), (2000, 1)])
def test_values_from_a_pipe_are_kept(sfpusim, record, count, files):
    assert len(record(source="-", stdin=" ".join(map(str, range(count))))["data_files"]) == files
    assert replayed(sfpusim, "t.json", status=0)[0]["status"] == "same"


def test_damaged_traces_do_not_stop_the_rest(sfpusim, tmp_path, kernel, record):
    odd_name = 'z <&> "\x01".json'
    record(odd_name)
    sfpusim("trace", "record", "neg", "--output", "y.json")
    whole = (tmp_path / odd_name).read_text()
    damaged = [whole[:300], "", "{}", whole.replace('"version": 1', '"version": 2', 1), whole.replace("digest", "d")]
    for number, text in enumerate(damaged):
        (tmp_path / f"{number}.json").write_text(text)
    kernel(factor=2)

    traces = replayed(sfpusim, ".", "--junit", "results.xml", status=2)
    assert [trace["status"] for trace in traces] == ["error"] * 5 + ["same", "changed"]
    assert "format version 2" in traces[3]["message"]
    suite = ET.parse(tmp_path / "results.xml").getroot()[0]
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["7", "1", "5"]
    assert suite[6].get("name") == odd_name.replace("\x01", "\ufffd")
    assert "launch 2" in suite[6].find("failure").get("message")


@pytest.mark.parametrize("bytes_written", [0, 1, 1000])
def test_an_update_that_is_killed_while_writing_leaves_the_trace_whole(
    sfpusim, tmp_path, kernel, record, bytes_written
):
    def die_after_writing():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (bytes_written, bytes_written))

    record()
    before = (tmp_path / "t.json").read_bytes()
    kernel(factor=2)
    command = [sfpusim.path, "trace", "replay", tmp_path, "--update"]
    done = subprocess.run(command, preexec_fn=die_after_writing, capture_output=True, check=False)
    assert done.returncode == -signal.SIGXFSZ
    assert (tmp_path / "t.json").read_bytes() == before
    assert [trace["status"] for trace in replayed(sfpusim, ".", "--update", status=0)] == ["updated"]


def test_a_failing_case_is_recorded_and_replays(sfpusim, record):
    assert not record("t.json", "--golden", "x", status=(0,))["passed"]
    replayed(sfpusim, "t.json", status=0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["record", "neg", "--output", "t.json", "--budget", "speed=1"], "unknown budget 'speed'"),
        (["record", "neg", "--output", "t.json", "--budget", "pcc=2"], "from -1 to 1"),
        (["record", "scale.s", "--output", "t.json", "--budget", "ulp=1"], "needs a golden"),
        (["record", "graph.op", "--output", "scale.s"], "would replace"),
        (["record", "neg", "--output", "scale.s/t.json"], "cannot write"),
        (["replay", "."], "there are no traces"),
        (["replay", "t.json"], "No such file"),
    ],
)
def test_bad_usage_writes_nothing(sfpusim, tmp_path, kernel, arguments, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert cause in sfpusim.error("trace", *arguments)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "checks",
    [
        ["--golden", "1.5*x", "--max-ulp", "2", "--budget", "cycles=1000"],
        ["--golden", "1.5*x", "--budget", "ulp=1e9"],
        ["--golden", "1.5*x", "--pcc", "0.9", "--max-ulp", "0", "--budget", "pcc=-1"],
        ["--golden", "1.5*x", "--max-ulp", "0", "--budget", "cycles=1000"],
        ["--budget", "cycles=1000"],
    ],
)
def test_no_budget_covers_a_broken_kernel(sfpusim, kernel, checks):
    kernel()
    sfpusim("trace", "record", "scale.s", "--shape", "32,32", *checks, "--output", "t.json")
    kernel(factor=-7.0)
    report = sfpusim.json("trace", "replay", "t.json", "--junit", "t.xml", status=(1,))
    assert report["traces"][0]["status"] == "changed"
    assert ET.parse(sfpusim.folder / "t.xml").find(".//failure") is not None


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("uint16", "packed from the high half"),
        ("integers", "converted by typecast"),
        ("rand", "each core's index"),
        ("negative-zero", "-0 or denormal reaches your kernel"),
        ("tosa", "flush a denormal input"),
        ("default-l12", "default for L12"),
        ("swap-template", "after an SFPSWAP template twice"),
        ("stack-counter", "steps a stack counter"),
        ("row-shift", "unset state and wrong store formats"),
        ("margin", "margin of a quotation"),
    ],
)
def test_a_replay_names_the_correction_that_changed_a_trace(sfpusim, data, name, words):
    path = shutil.copytree(data / "corrected", sfpusim.folder / "stored") / f"{name}.json"
    [replay] = sfpusim.json("trace", "replay", path, status=(1,))["traces"]
    assert [words in note for note in replay["notes"] if "correction" in note].count(True) == 1
    sfpusim("trace", "replay", path, "--update")
    assert sfpusim.json("trace", "replay", path)["traces"][0]["status"] == "same"


def test_a_users_own_change_is_not_put_down_to_a_correction(sfpusim, data):
    stored = shutil.copytree(data / "corrected", sfpusim.folder / "stored")
    (stored / "sign.s").write_text(KERNEL.format(factor=2, wait="SFPNOP"))
    assert "correction" not in sfpusim("trace", "replay", stored / "negative-zero.json", status=(1,)).stdout
