"""The real ttnn on the card, against ttsim's hashes and values measured on cards. Load macros are on."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from card_cases import TAG

pytestmark = pytest.mark.unsanitized

TESTS = Path(__file__).resolve().parent.parent
CHIPS = ["wormhole", "blackhole"]


def lines(name):
    return [json.loads(line) for line in (TESTS / "data/ttnn" / name).read_text().splitlines()]


CASES = lines("cases.jsonl")
# These take the matrix unit, the vector unit and load macros.
FEW = [case for case in CASES if case["id"] in ("log.all_bf16", "matmul.default", "softmax.w")]


@pytest.fixture
def start(build, ttnn_python, tmp_path):
    """Starts a process on some cases, and gives a function that waits for their outcomes."""

    def started(board, cases, *options, python=ttnn_python, **variables):
        (tmp_path / "cases").write_text("\n".join(map(json.dumps, cases)))
        command = [build / "sfpusim", "card", "--arch", board, *options, "--", python, TESTS / "support/card_cases.py"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
        with (tmp_path / "cases").open() as listed:
            process = subprocess.Popen(command, stdin=listed, cwd=tmp_path, env=os.environ | variables, **pipes)

        def outcomes():
            printed = process.communicate()[0]
            found = [json.loads(line.removeprefix(TAG)) for line in printed.splitlines() if line.startswith(TAG)]
            assert (process.returncode, len(found)) == (0, len(cases)), printed[-3000:]
            return list(zip(cases, found, strict=True))

        return outcomes

    return started


def check(chip, case, outcome):
    assert outcome["errors"] == []
    expected = case["expect"].get(chip, {})
    if "sha256" in expected:
        assert outcome["sha256"] == expected["sha256"], case["id"]
    else:
        assert outcome["pcc"] > 0.999, case["id"]


def check_few(chip, outcomes):
    assert len(outcomes) == 3
    for case, outcome in outcomes:
        check(chip, case, outcome)


@pytest.mark.parametrize("part", range(3))
@pytest.mark.parametrize("chip", CHIPS)
def test_cases_have_ttsims_hashes_and_no_diagnostic(start, subtests, chip, part):
    for case, outcome in start(chip, CASES[part::3])():
        with subtests.test(case["id"]):
            check(chip, case, outcome)
            assert outcome["diagnostics"] == []


@pytest.mark.parametrize("chip", CHIPS)
def test_cases_for_other_paths_through_the_hardware(start, subtests, chip):
    for case, outcome in start(chip, [case for case in lines("more-cases.jsonl") if case.get("ci")])():
        with subtests.test(case["id"]):
            check(chip, case, outcome)


@pytest.mark.parametrize("chip", CHIPS)
def test_points_measured_on_cards(start, subtests, chip):
    entries = [entry for entry in lines("points.jsonl") if entry["chip"] == chip]
    for entry in entries:
        entry["points"] = [point for point in entry["points"] if not point.get("outdated")]
    assert any(entry["load_macros"] for entry in entries)
    for entry, outcome in start(chip, entries)():
        with subtests.test(f"{entry['op']} {entry['dtype']}"):
            assert outcome["wrong"] == outcome["errors"] == []


def test_processes_side_by_side_with_other_vector_targets_and_threads(start):
    running = [
        start("wormhole", FEW, SFPUSIM_SIMD="portable"),
        start("wormhole", FEW, "--threads", "2", SFPUSIM_SIMD="avx2"),
    ]
    for outcomes in running:
        check_few("wormhole", outcomes())


def test_the_hosts_floating_point_mode_changes_no_bit(start):
    def mode(rounding, flush):
        libm, torch = "__import__('ctypes').CDLL('libm.so.6')", "__import__('torch')"
        return f"({libm}.fesetround({rounding}), {torch}.set_flush_denormal({flush}))"

    def toward_zero(expression):
        return f"({mode(0xC00, True)}, {expression}, ttnn.synchronize_device(device), {mode(0, False)})[1]"

    check_few("wormhole", start("wormhole", [case | {"expr": toward_zero(case["expr"])} for case in FEW])())


@pytest.mark.parametrize(("board", "chip"), [("n300", "wormhole"), ("p150", "blackhole")])
def test_a_harvested_board_under_fast_dispatch(start, board, chip):
    check_few(chip, start(board, FEW, "--dispatch", "fast")())


def test_an_older_ttnn(start, root):
    python = subprocess.check_output([sys.executable, root / "scripts/ttnn_env.py", "0.78.0"], text=True).strip()
    for case, outcome in start("wormhole", FEW, python=python)():
        assert outcome["errors"] == []
        assert outcome["pcc"] > 0.99, case["id"]
