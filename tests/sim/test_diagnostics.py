"""Faults that silicon carries on through: each is reported at its line, and correct code is left alone."""

import numpy as np
import pytest

X = np.linspace(-2, 2, 2048, endpoint=False, dtype=np.float32).round().reshape(64, 32)


@pytest.fixture
def run(sfpusim):
    """Runs `body` between a load and a store of L0. Its first line is line 3. Gives the output and the diagnostics."""
    np.save(sfpusim.folder / "x.npy", X)

    def run_body(body, arch="wormhole", *options):
        load, store, rows, step = "SFPLOAD L0, 0, 0, 0", "SFPSTORE 0, L0, 0, 0", 32, 2
        if arch == "grayskull":
            load, store, rows, step = "SFPLOAD L0, 0, 1", "SFPSTORE 0, L0, 0", 16, 4
        lines = [f".rept {rows}", load, *body, store, f"TTINCRWC 0, {step}, 0, 0", ".endr"]
        (sfpusim.folder / "k.s").write_text("\n".join(lines))
        result = sfpusim.json("run", "k.s", "--arch", arch, "--input", "x.npy", "--output", "y.npy", *options)
        return np.load(sfpusim.folder / "y.npy"), result["diagnostics"]

    return run_body


def places(diagnostics):
    return [(found["kind"], found["line"]) for found in diagnostics]


TRIPLE = "SFPMULI L0, bf16(3), 0"


def test_a_missing_nop_on_wormhole_gives_the_old_value_and_names_both_lines(run):
    output, diagnostics = run([TRIPLE, "SFPNOP"])
    assert (output == 3 * X).all()
    assert diagnostics == []

    output, diagnostics = run([TRIPLE])
    assert (output == X).all()
    assert places(diagnostics) == [("hazard", 4)]
    assert diagnostics[0]["count"] == 32
    assert "k.s:3" in diagnostics[0]["message"]
    assert "k.s:4" in diagnostics[0]["message"]


def test_any_instruction_fills_the_gap(run):
    for filler in ("TTNOP", "SFPLOADI L5, 0, 0"):
        output, diagnostics = run([TRIPLE, filler])
        assert (output == 3 * X).all()
        assert diagnostics == []


def test_a_risc_v_bubble_hides_the_fault_but_not_the_hazard(run):
    output, diagnostics = run([TRIPLE, ".gap 1"])
    assert (output == 3 * X).all()
    assert places(diagnostics) == [("hazard", 5)]
    assert "bubble" in diagnostics[0]["message"]


def test_a_hazard_is_found_across_a_replay(run):
    output, diagnostics = run(["TTREPLAY 0, 1, 0, 1", TRIPLE, "TTREPLAY 0, 1, 0, 0"])
    assert (output == X).all()
    assert "k.s:4" in diagnostics[0]["message"]


def test_blackhole_stalls_where_it_sees_the_read(run):
    output, diagnostics = run([TRIPLE], "blackhole")
    assert (output == 3 * X).all()
    assert diagnostics == []


@pytest.mark.parametrize(
    "reader",
    [
        "SFPIADD L0, L9, 0, 4",
        "SFPSHFT L0, L9, 0, 0",
        "SFPOR L1, L9, L0, 1; SFPMOV L0, L1, 0",
        "SFPSHFT2 L1, L9, L0, 5; SFPMOV L0, L1, 0",
    ],
)
def test_reads_that_blackholes_stall_misses(run, reader):
    output, diagnostics = run([TRIPLE, reader], "blackhole")
    assert (output == X).all()
    assert places(diagnostics) == [("hazard", 4)]
    assert (run([TRIPLE, "SFPNOP", reader], "blackhole")[0] == 3 * X).all()


def test_an_early_swap_compares_the_old_value_and_moves_the_new(run):
    output, diagnostics = run(["SFPLOADI L1, bf16(1.5), 0", TRIPLE, "SFPSWAP L0, L1, 1"], "blackhole")
    assert (output == np.where(X > 1.5, 1.5, 3 * X)).all()
    assert places(diagnostics) == [("hazard", 5)]


def test_wormholes_shuffle_needs_a_free_cycle(run):
    assert places(run(["SFPSHFT2 L1, L0, 0, 3", "SFPABS L0, L0, 1"])[1]) == [("hazard", 4)]
    assert run(["SFPSHFT2 L1, L0, 0, 3", "SFPABS L0, L0, 1"], "blackhole")[1] == []


@pytest.mark.parametrize(
    ("writer", "nops"),
    [(TRIPLE, 2), ("SFPABS L0, L0, 1", 2), ("SFPSETCC L0, 1, 1", 1), ("SFPIADD L1, L4, -1, 1", 3)],
)
def test_grayskulls_padding(run, writer, nops):
    assert run([writer, *["TTNOP"] * nops], "grayskull")[1] == []
    assert places(run([writer, *["TTNOP"] * (nops - 1)], "grayskull")[1]) == [("hazard", 3 + nops)]


def test_grayskull_needs_a_gap_between_a_store_and_a_load(run):
    assert places(run(["SFPSTORE 0, L0, 0", "SFPLOAD L0, 0, 1"], "grayskull")[1]) == [("hazard", 4)]


@pytest.mark.parametrize("register", ["L5", "L13"])
def test_a_register_that_nothing_sets(run, register):
    diagnostics = run([f"SFPADD L0, L10, L0, {register}, 0", "SFPNOP"])[1]
    assert places(diagnostics) == [("uninitialized", 3)]
    assert register in diagnostics[0]["message"]


def test_a_constant_that_an_earlier_kernel_left_is_used_and_reported(sfpusim, run):
    (sfpusim.folder / "before.s").write_text("SFPLOADI L0, bf16(4), 0\nSFPCONFIG 11, 0, 0")
    negate = ["SFPMUL L0, L0, L11, L9, 0", "SFPNOP"]
    assert run(negate)[1] == []
    output, diagnostics = run(negate, "wormhole", "--after", "before.s")
    assert (output == 4 * X).all()
    assert places(diagnostics) == [("uninitialized", 3)]


IF_NEGATIVE = ["SFPPUSHC", "SFPSETCC L0, 0, 0", "SFPMOV L1, L10, 0"]


def test_a_register_that_only_one_branch_sets(run):
    assert places(run([*IF_NEGATIVE, "SFPPOPC", "SFPMOV L0, L1, 0"])[1]) == [("uninitialized", 7)]


@pytest.mark.parametrize(
    "body",
    [
        [*IF_NEGATIVE, "SFPMOV L0, L1, 0", "SFPPOPC"],
        [*IF_NEGATIVE, "SFPCOMPC", "SFPMOV L1, L11, 0", "SFPPOPC", "SFPMOV L0, L1, 0"],
        [*IF_NEGATIVE, "SFPPOPC", "SFPMOV L2, L1, 2", "SFPSETCC L0, 0, 0", "SFPMOV L0, L2, 0", "SFPENCC 0, 0"],
        ["SFPLOADI L1, 0x3f80, 8", "SFPLOADI L1, 0, 10", "SFPMOV L0, L1, 0"],
        ["SFPXOR L1, L1", "SFPOR L0, L1"],
        ["SFPMOV L2, L5, 0"],
    ],
    ids=["same-branch", "both-branches", "same-condition", "two-halves", "cleared", "never-stored"],
)
def test_no_alarm_unless_an_unset_lane_can_reach_dst(run, body):
    assert run(body)[1] == []


def test_rows_outside_the_tile(run):
    assert places(run(["SFPSTORE 2, L0, 0, 0"])[1]) == [("out-of-tile", 3)]
    assert places(run(["SFPLOAD L0, 64, 0, 0"])[1]) == [("uninitialized", 3)]


@pytest.mark.parametrize("word", ["0x80100000", "0x7d000003", "0x84009901"])
def test_reserved_bits(run, word):
    assert places(run([f".word {word}", "SFPNOP"])[1]) == [("reserved-bits", 3)]


@pytest.mark.parametrize("command", ["run", "explain", "cycles", "sweep"])
def test_text_tells_once_of_a_fault_that_an_unrolled_kernel_repeats(sfpusim, command):
    row = f"SFPLOAD L0, 0, 0, 0\n{TRIPLE}\nSFPSTORE 0, L0, 0, 0\nTTINCRWC 0, 2, 0, 0\n"
    (sfpusim.folder / "k.s").write_text(32 * row + "SFPSTORE 0, L1, 0, 0\n")
    text = sfpusim(command, "k.s", "--golden", "3 * x", status=(0, 1)).stdout
    assert text.count(": hazard: SFPSTORE") == 1
    assert "k.s: hazard: the same on lines 7, 11, 15, 19, 23, 27, 31, 35 and 23 more" in text
    assert "k.s:129: out-of-tile" in text


def test_registers_and_mnemonics_may_be_spelt_as_elsewhere(run):
    output, _ = run(["sfpmov l1, l0, 1", "SFPSTOCH_RND l0, l0, l1, 1, 0, 0"])
    assert (output == -X).all()


def test_a_kernel_for_another_chip_is_recognised(sfpusim):
    (sfpusim.folder / "k.s").write_text("SFPLOAD L0, 0, 1\n")
    assert "has 3 operands here, as it does on grayskull" in sfpusim.error("run", "k.s")


def test_a_binary_file_is_not_taken_for_assembly(sfpusim):
    (sfpusim.folder / "k.s").write_bytes(b"\x7fELF\x01\x01\x01\0\0\0\0\0")
    assert "k.s is a binary file" in sfpusim.error("run", "k.s")


def test_a_diagnostic_inside_a_macro_is_placed_at_its_use(run, sfpusim):
    (sfpusim.folder / "macros.inc").write_text(f".macro triple\n{TRIPLE}\n.endm\n.macro outer\ntriple\n.endm\n")
    for name in ("triple", "outer"):
        _, diagnostics = run(['.include "macros.inc"', "triple", "SFPNOP", name])
        assert [(d["file"], d["line"], d["related_file"], d["related_line"]) for d in diagnostics] == [
            ("k.s", 7, "k.s", 6)
        ]
