"""The ISA documentation's rules on configuration, load macros and formats: each broken, and each kept."""

import numpy as np
import pytest

BOTH = ["wormhole", "blackhole"]


@pytest.fixture
def run(sfpusim):
    """Runs lines of assembly once. Gives the first output, and the kind and line of each diagnostic."""

    def run_lines(lines, arch="wormhole", dtype="float32", values="7", *options):
        (sfpusim.folder / "k.s").write_text("\n".join(lines))
        options = ("--arch", arch, "--dtype", dtype, "--input", f"values:{values}", "--output", "y.npy", *options)
        found = sfpusim.json("run", "k.s", *options)["diagnostics"]
        return np.load(sfpusim.folder / "y.npy").flat[0], [(one["kind"], one["line"]) for one in found]

    return run_lines


def sequence(bits):
    """Sets macro 0's sequence, on one line."""
    return f"SFPLOADI L0, {bits & 0xFFFF}, 2; SFPLOADI L0, {bits >> 16}, 8; SFPCONFIG 4, 0, 0"


MISC = "SFPCONFIG 8, 0, 1"
MACRO = "SFPLOADMACRO 0, 0, 0, 0"
DRAIN = "SFPNOP; SFPNOP; SFPNOP"
ABS_THEN_STORE = 0x0B00_0004


@pytest.mark.parametrize("arch", BOTH)
def test_the_default_for_l12_is_one_512th(run, arch):
    assert run(["SFPCONFIG 12, 0, 1", "SFPMOV L0, L12, 0", "SFPSTORE 0, L0, 0, 0"], arch) == (1 / 512, [])


def test_wormhole_runs_what_follows_a_swap_template_twice(run):
    def count(between, arch):
        lines = ["SFPLOADI L1, 0, 2", "SFPSWAP L12, L0, 1", between, "SFPIADD L1, L1, 1, 5", "SFPSTORE 0, L1, 4, 0"]
        return run(lines, arch, "int32")

    assert count("", "wormhole") == (2, [("hazard", 4)])
    assert count("SFPNOP", "wormhole") == (1, [])
    assert count("", "blackhole") == (1, [])


def test_a_load_in_format_10_steps_blackholes_stack_counter(run):
    lines = ["TTSETC16 36, 4", "SFPLOAD L0, 0, 10, 0", "SFPLOAD L0, 0, 10, 0", "SFPSTORE 0, L0, 3, 0"]
    assert run(lines, "blackhole", "float32", "1,1,1,1,2,2,2,2", "--shape", "8,1") == (2, [])


@pytest.mark.parametrize("arch", BOTH)
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"SFPABS L12, L0, 1; {MISC}; {sequence(ABS_THEN_STORE)}", f"{MACRO}; {DRAIN}"),
        (f"SFPABS L12, L0, 1; {sequence(ABS_THEN_STORE)}; {MISC}", f"{MACRO}; {DRAIN}"),
        ("SFPLOADI L0, 0x8f00, 0; SFPCONFIG 1, 0, 0", "SFPABS L12, L0, 1"),
        ("SFPCONFIG 12, 0, 1; SFPCONFIG 15, 2, 1", "SFPSTORE 0, L12, 0, 0; SFPCONFIG 15, 0, 1"),
    ],
)
def test_a_setting_needs_a_cycle_before_it_is_used(run, arch, before, after):
    assert run([before, after], arch)[1] == [("hazard", 2)]
    assert run([before, "SFPNOP", after], arch)[1] == []


@pytest.mark.parametrize("arch", BOTH)
def test_a_load_macro_needs_its_configuration_set(run, arch):
    parts = ["SFPABS L12, L0, 1", sequence(ABS_THEN_STORE), MISC]
    rest = ["SFPNOP", MACRO, DRAIN]
    assert run(parts + rest, arch, "float32", "-3") == (3, [])
    for missing in parts:
        assert run([part for part in parts if part != missing] + rest, arch)[1] == [("uninitialized", 4)]
    # With no delay and no store, Misc decides nothing.
    assert run([parts[0], sequence(4), *rest], arch)[1] == []


@pytest.mark.parametrize("arch", BOTH)
def test_simple_and_round_share_a_cycle_only_if_one_writes_l16(run, arch):
    def faults(byte):
        setup = f"SFPSTOCHRND L12, L0, L0, 1, 0, 0; {sequence(byte << 16)}; SFPNOP"
        return run([setup, MACRO, "SFPABS L2, L10, 1", DRAIN], arch)[1]

    assert faults(0x04) == [("hazard", 3)]
    assert faults(0x44) == []


@pytest.mark.parametrize("arch", BOTH)
def test_a_scheduled_swap_holds_other_sub_units(run, arch):
    setup = f"SFPSWAP L12, L9, 1; SFPNOP; {sequence(0x84)}; SFPNOP"
    mad, move = "SFPMAD L1, L10, L10, L10, 0", "SFPMOV L2, L10, 0"
    assert run([setup, MACRO, mad, move], arch)[1] == [("hazard", 3), ("hazard", 4)]
    assert run([setup, MACRO, "SFPNOP", mad, move], arch)[1] == []


@pytest.mark.parametrize("arch", BOTH)
def test_index_mode_lets_only_some_instructions_write_l4_to_l7(run, arch):
    def faults(write):
        return run(["SFPCONFIG 15, 4, 1", "SFPLOAD L0, 0, 0, 0", write, "SFPCONFIG 15, 0, 1"], arch)[1]

    assert faults("SFPMOV L4, L0, 1") == [("erratum", 3)]
    assert faults("SFPMOV L3, L0, 1; SFPLOADI L4, 0, 0; SFPLOAD L5, 0, 0, 0; SFPTRANSP") == []


def test_wormholes_row_shift_needs_a_rotation_first(run):
    shift = ["SFPLOAD L0, 0, 0, 0", "SFPSHFT2 L1, L0, 0, 4", "SFPNOP", "SFPSTORE 0, L1, 0, 0"]
    assert run(shift) == (0, [("uninitialized", 2)])
    assert run(["SFPSHFT2 L9, L9, 0, 3; SFPNOP", *shift]) == (0, [])
    assert run(shift, "blackhole") == (0, [])


@pytest.mark.parametrize("arch", BOTH)
def test_an_indirect_read_reaches_only_what_l7_can_name(run, arch):
    def faults(places):
        index = f"SFPLOAD L7, 0, 0, 0; SFPSHFT L7, L0, -{places}, 1"
        setup = "SFPLOADI L0, 0, 0; SFPLOADI L1, 0x3f80, 0"
        return run([setup, index, "SFPMAD L2, L0, L10, L9, 4", "SFPNOP; SFPSTORE 0, L2, 0, 0"], arch)[1]

    assert faults(31) == []
    assert faults(30) == [("uninitialized", 3)] * 2


@pytest.mark.parametrize(("dtype", "right", "wrong"), [("float32", 3, 2), ("float32", 0, 1), ("bfloat16", 2, 3)])
def test_a_float_is_stored_at_the_width_of_dst(run, dtype, right, wrong):
    def faults(mode):
        return run(["SFPLOAD L0, 0, 0, 0", f"SFPSTORE 0, L0, {mode}, 0"], "wormhole", dtype)[1]

    assert faults(right) == []
    assert faults(wrong) == [("undefined", 2)]


def test_a_condition_on_a_value_from_a_nested_branch_reads_no_unset_lane(run):
    lines = [
        "SFPLOAD L0, 0, 0, 0; SFPMOV L2, L0, 0; SFPIADD L1, L0, 5, 5",
        "SFPSETCC L0, 0, 0; SFPMOV L3, L0, 1",
        "SFPPUSHC; SFPSETCC L1, 0, 2; SFPMOV L3, L10, 0; SFPPOPC",
        "SFPIADD L4, L3, 1, 5; SFPSETCC L4, 0, 2; SFPMOV L2, L10, 0",
        "SFPENCC 0, 0; SFPSTORE 0, L2, 0, 0",
    ]
    assert run(lines, "blackhole", "float32", "-2") == (1, [])
