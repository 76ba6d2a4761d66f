"""The cycle model against patterns measured on cards. docs/timing.md has the source of each figure."""

import numpy as np
import pytest

LOAD, STORE, NEXT = "SFPLOAD L0, 0, 0, 0", "SFPSTORE 0, L0, 0, 0", "TTINCRWC 0, 2, 0, 0"
SQUARE = "SFPMUL L0, L0, L0, L9, 0"
CLEAR = "\n".join(f"SFPLOADI L{n}, 0, 2" for n in range(8))


@pytest.fixture
def cycles(sfpusim, tmp_path):
    """`cycles` on a kernel whose lines are repeated for each row."""

    def count(*lines, arch="wormhole", rows=32, before="", options=()):
        body = "\n".join(lines)
        (tmp_path / "k.s").write_text(f".init\n{CLEAR}\n.tile\n{before}\n.rept {rows}\n{body}\n.endr\n")
        return sfpusim.json("cycles", "k.s", "--arch", arch, *options, status=(0,))

    return count


def parts(report):
    return report["breakdown"][0]["math_parts"]


def test_blackhole_stalls_one_cycle_a_row_on_a_dependent_store(cycles):
    lut, store = "SFPLUT L3, 4", "SFPSTORE 0, L3, 0, 0"
    load = "SFPLOAD L3, 0, 0, 0"
    dependent = cycles(load, lut, store, arch="blackhole")
    interleaved = cycles(lut, "SFPLOAD L4, 0, 0, 0", store, arch="blackhole")
    assert dependent["cycles_per_tile"] == pytest.approx(156.94, rel=0.05)
    assert interleaved["cycles_per_tile"] == pytest.approx(125.95, rel=0.05)
    assert dependent["cycles_per_tile"] - interleaved["cycles_per_tile"] == 32
    assert dependent["diagnostics"] == []
    stalled = dependent["breakdown"][0]["listings"][0][2]
    assert (stalled["instruction"], stalled["stall"], stalled["stall_reason"]) == (store, 1, "operand")


def test_blackhole_load_store_increment(cycles):
    assert cycles(LOAD, STORE, NEXT, arch="blackhole")["cycles_per_tile"] == pytest.approx(124.06, rel=0.05)


def test_wormhole_does_not_stall_for_an_operand(cycles):
    report = cycles(LOAD, SQUARE, STORE, NEXT)
    assert parts(report)["stalls"] == 0
    assert [diagnostic["kind"] for diagnostic in report["diagnostics"]] == ["hazard"]


def test_blackhole_stall_misses_the_destination_of_an_integer_add(cycles):
    report = cycles(LOAD, SQUARE, "SFPIADD L0, L1, 0, 4", STORE, NEXT, arch="blackhole")
    assert parts(report)["stalls"] == 0
    assert [diagnostic["kind"] for diagnostic in report["diagnostics"]] == ["hazard"]


@pytest.mark.parametrize("arch", ["wormhole", "blackhole"])
def test_a_swap_takes_two_cycles_and_a_nop_after_it_is_free(cycles, arch):
    swap = "SFPSWAP L0, L1, 1"
    plain, bare, padded = (
        cycles(LOAD, *middle, STORE, NEXT, arch=arch)["cycles_per_tile"] for middle in ([], [swap], [swap, "SFPNOP"])
    )
    assert bare == padded == plain + 64


def test_replay_takes_no_slot_of_its_own(cycles):
    row = [LOAD, SQUARE, "SFPNOP", STORE, NEXT]
    inline = cycles(*row)["cycles_per_tile"]
    recorded_live = cycles("TTREPLAY 0, 5, 0, 0", rows=31, before="\n".join(["TTREPLAY 0, 5, 1, 1", *row]))
    recorded_first = cycles("TTREPLAY 0, 5, 0, 0", before="\n".join(["TTREPLAY 0, 5, 0, 1", *row]))
    assert recorded_live["cycles_per_tile"] == inline + 1
    assert recorded_first["cycles_per_tile"] == inline + 1 + 5


def test_riscv_work_takes_issue_slots_unless_a_replay_covers_it(cycles):
    row = [LOAD, SQUARE, "SFPNOP", STORE, NEXT]
    assert parts(cycles(".gap 3", *row))["riscv_wait"] == 3 * 32
    replayed = cycles(".gap 3", "TTREPLAY 0, 5, 0, 0", rows=31, before="\n".join(["TTREPLAY 0, 5, 1, 1", *row]))
    assert parts(replayed)["riscv_wait"] == 3


def test_blackhole_pushes_four_words_at_once_and_so_hides_its_loops(cycles):
    def waits(gap):
        return parts(cycles(f".gap {gap}", LOAD, "SFPABS L0, L0, 1", STORE, NEXT, arch="blackhole"))["riscv_wait"]

    assert waits(3) == 3
    assert waits(5) == 5 + 2 * 31


@pytest.mark.parametrize(
    ("arch", "fidelity", "expected"),
    [("wormhole", "lofi", 8), ("wormhole", "hifi4", 32), ("blackhole", "hifi3", 24), ("grayskull", "hifi2", 32)],
)
def test_a_multiply_costs_by_the_phase(sfpusim, arch, fidelity, expected):
    report = sfpusim.json("cycles", "mul", "--release", "2025-06", "--arch", arch, "--fidelity", fidelity)
    assert parts(report)["fpu"] == expected


def test_the_slowest_stage_bounds_the_launch(sfpusim):
    def launch(*args):
        only = sfpusim.json("cycles", *args)["breakdown"][0]
        return only["bound"], only["cycles_per_tile"]

    assert launch("add") == ("unpack", 64)
    assert launch("identity", "--output-dtype", "float32") == ("pack", 64)
    assert launch("log")[0] == "math"


def test_the_tensor_takes_as_long_as_its_busiest_core(cycles):
    def seconds(tiles):
        return cycles(LOAD, STORE, NEXT, options=["--shape", f"{tiles},32,32", "--cores", "4"])["device_seconds"]

    per_tile = cycles(LOAD, STORE, NEXT)["cycles_per_tile"] * 1e-9
    assert seconds(5) == seconds(8)
    assert seconds(9) - seconds(8) == pytest.approx(per_tile)


def test_the_listing_folds_rows_and_shows_each_stall(sfpusim, cycles):
    report = cycles(LOAD, SQUARE, STORE, NEXT, arch="blackhole")
    assert sum(parts(report).values()) == report["cycles_per_tile"]
    assert sfpusim.json("run", "k.s", "--arch", "blackhole")["cycles_per_tile"] == report["cycles_per_tile"]
    text = sfpusim("cycles", "k.s", "--arch", "blackhole").stdout
    assert "32 times, 5 cycles each:" in text
    [line] = [line for line in text.splitlines() if "SFPSTORE" in line]
    assert "stalls 1" in line


def test_deleting_a_needed_nop_changes_the_result_and_names_both_lines(sfpusim, tmp_path):
    def run(*lines):
        (tmp_path / "square.s").write_text("\n".join([".rept 32", *lines, ".endr"]))
        report = sfpusim.json("run", "square.s", "--input", "values:2,3", "--golden", "x * x", "--output", "y.npy")
        return np.load(tmp_path / "y.npy").tolist(), report["diagnostics"]

    assert run(LOAD, SQUARE, "SFPNOP", STORE, NEXT) == ([4, 9], [])
    values, [hazard] = run(LOAD, SQUARE, STORE, NEXT)
    assert values == [2, 3]
    assert hazard["kind"] == "hazard"
    assert "square.s:3" in hazard["message"]
    assert "square.s:4" in hazard["message"]
    assert "HAZARD" in sfpusim("cycles", "square.s").stdout
