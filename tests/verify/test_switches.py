"""Causes inside a launch: its steps, a kernel's lines, and properties of shares on random launches and graphs."""

import random
import shlex

import pytest

TWO = "--input randint:128:256 --input randint:128:256 --shape 32,32"
NOP = 'sfpu d0, "nop.s"'


def kernel(*lines, steps=32, store="SFPSTORE 0, L0, 0, 0"):
    """The first of `lines` is line 3."""
    return "\n".join([f".rept {steps}", "SFPLOAD L0, 0, 0, 0", *lines, store, "TTINCRWC 0, 2, 0, 0", ".endr", ""])


def launch(means, *steps):
    operands = "x, y" if "y" in means else "x"
    return f"op f({operands})\n  means {means}\n  launch\n" + "".join(f"    {step}\n" for step in steps)


@pytest.fixture
def explain(sfpusim):
    (sfpusim.folder / "nop.s").write_text("SFPNOP\n")

    def run(line, text=None, remedies=False):
        words = shlex.split(line)
        if text is not None:
            (sfpusim.folder / words[0]).write_text(text)
        report = sfpusim.json("explain", *words, *([] if remedies else ["--no-remedies"]))
        shares = [cause["share"] for cause in report["causes"]]
        assert all(0 <= share <= 1 for share in shares)
        assert not shares or sum(shares) == pytest.approx(1, abs=1e-6)
        return report

    return run


def leading(report):
    first = report["causes"][0]
    assert first["share"] > 0.9, report["causes"]
    return first


@pytest.mark.parametrize(
    ("text", "options", "kind"),
    [
        (launch("x * y", "d0 = x", "d0 = d0 * y"), TWO, "fpu-rounding"),
        (launch("x * y", "d0 = x", NOP, "d0 = d0 * y"), TWO, "fpu-rounding"),
        (launch("x * x", "d0 = x * x", NOP), "--input randint:128:256", "fpu-rounding"),
        (launch("(x + y) * y", "d0 = x + y", NOP, "d0 = d0 * y", NOP), TWO, "fpu-rounding"),
        (launch("x + y", "d0 = x - y"), TWO, "formula"),
        (launch("x + y", "d0 = x * y", NOP), TWO, "formula"),
        (launch("x * 1.003", "d0 = x * 1.003"), "--input values:1,2,4,8 --release 2025-06", "input-rounding"),
        (launch("x - 1.003", "d1 = 1.003", "d0 = x - d1", NOP), "--input values:1,1.25", "input-rounding"),
        (launch("x", "d0 = x", "d0 = d0 + 0"), "--dtype float32 --input uniform:1:2", "unpack-narrowing"),
        (launch("2 * x", "d0 = x", NOP, "d0 = 2 * d0"), "--dtype float32 --input uniform:1:2", "unpack-narrowing"),
        (
            launch("x * x * y", "d0 = x * x", "d0 = d0 * y"),
            "--input values:0x1p-70 --input values:0x1p100",
            "range",
        ),
    ],
)
def test_the_step_of_a_launch_that_loses_is_named(explain, text, options, kind):
    assert leading(explain(f"f.op {options} --max-ulp 0.1", text))["kind"] == kind


def times(value):
    return f"SFPMULI L0, bf16({value}), 0; SFPNOP"


def plus(value):
    return f"SFPADDI L0, bf16({value}), 0; SFPNOP"


SQUARE = "SFPMUL L0, L0, L0, L9, 0; SFPNOP"
ROUND = "SFPSTOCHRND L0, L0, L0, 1, 0, 0"
NEAR_ONE = "--dtype float32 --input uniform:1:1.1 --golden 'x * x - 1'"
LOST_AT_LINE_4 = {
    "rounding": ([SQUARE, ROUND, plus(-1)], NEAR_ONE, "dst-rounding"),
    "mask": ([SQUARE, "SFPLOADI L1, 0xffff, 0; SFPAND L0, L1", plus(-1)], NEAR_ONE, "dst-rounding"),
    "shifts": ([SQUARE, "SFPSHFT L0, L0, -14, 1; SFPSHFT L0, L0, 14, 1", plus(-1)], NEAR_ONE, "dst-rounding"),
    "spill": (
        [SQUARE, "SFPSTORE 0, L0, 0, 0", "SFPLOAD L0, 0, 0, 0", plus(-1)],
        "--input uniform:1.01:1.1 --round-inputs --golden 'x * x - 1'",
        "dst-rounding",
    ),
    "absorption": ([SQUARE, plus(65536), plus(-65536), plus(-1)], NEAR_ONE, "dst-rounding"),
    "overflow": (
        [times(2), SQUARE, times(2.0**-100)],
        "--input uniform:1e18:1e20 --golden '4 * x * x * 2 ** -100'",
        "range",
    ),
    "flush": (
        [times(2), SQUARE, times(2.0**100)],
        "--input uniform:1e-21:1e-19 --golden '4 * x * x * 2 ** 100'",
        "range",
    ),
    "exponent": (
        [SQUARE, "SFPDIVP2 L0, L0, -100, 1", times(2.0**100)],
        "--input uniform:1e-6:2e-4 --golden 'x * x'",
        "range",
    ),
    "saturation": (
        [times(2), "SFPSTOCHRND L0, L0, L0, 2, 0, 0", "SFPCAST L0, L0, 0"],
        "--input randint:0:200 --golden '2 * x'",
        "range",
    ),
}


@pytest.mark.parametrize("arch", ["wormhole", "blackhole"])
@pytest.mark.parametrize(("lines", "options", "kind"), LOST_AT_LINE_4.values(), ids=LOST_AT_LINE_4)
def test_the_line_that_loses_the_bits_is_named(explain, lines, options, kind, arch):
    first = leading(explain(f"k.s {options} --max-ulp 2 --shape 64,64 --arch {arch}", kernel(*lines)))
    assert (first["kind"], first["kernel_source"]) == (kind, "k.s:4")
    assert "k.s:4" in first["message"]


def test_a_rounding_that_a_kernel_needs_is_not_blamed(explain):
    text = kernel(plus(1.5 * 2**23), plus(-1.5 * 2**23), times(1.0078125))
    first = leading(explain("k.s --golden 'round(x)' --dtype float32 --input uniform:1:9 --max-ulp 1", text))
    assert (first["kind"], first["kernel_source"]) == ("approximation", None)


def test_a_harmless_flush_is_not_blamed(explain):
    text = kernel(SQUARE, plus(1.5))
    assert leading(explain("k.s --golden 'x * x + 1' --input values:1e-30,1e-25", text))["kind"] == "approximation"


@pytest.mark.parametrize(("steps", "part"), [(16, "half"), (31, "32 of 1,024")])
def test_a_loop_that_stops_short_is_named(explain, steps, part):
    text = kernel(times(1.5), plus(1), steps=steps)
    first = leading(explain("k.s --golden '1.5 * x + 1' --input uniform:0:1 --pcc 0.9999", text))
    assert (first["kind"], first["kernel_source"]) == ("formula", "k.s:5")
    assert "never stores" in first["message"]
    assert part in first["message"]


def test_a_loop_that_does_not_advance_is_named(explain):
    text = kernel(times(1.5)).replace("TTINCRWC 0, 2, 0, 0", "")
    assert "never stores" in leading(explain("k.s --golden '1.5 * x' --max-ulp 1", text))["message"]


@pytest.mark.parametrize(("dtype", "mode"), [("float32", 2), ("bfloat16", 3), ("bfloat16", 1)])
def test_a_store_in_another_format_than_dsts_is_named(explain, dtype, mode):
    text = kernel(times(2), store=f"SFPSTORE 0, L0, {mode}, 0")
    first = leading(explain(f"k.s --golden '2 * x' --dtype {dtype} --input uniform:-12:12", text))
    assert (first["kind"], first["kernel_source"]) == ("formula", "k.s:4")


def test_the_line_of_sfpi_source_is_named(explain, toolchain):
    source = """#include "sfpi.h"
using namespace sfpi;
inline void k() {
  for (int row = 0; row < 8; row++) {
    vFloat x = dst_reg[0];
    vFloat square = x * x;
    dst_reg[0] = square * 0x1p-100f;
    dst_reg++;
  }
}
"""
    first = leading(explain("k.h --call 'k()' --golden 'x * x * 2 ** -100' --input uniform:1e19:1e20", source))
    assert (first["kind"], first["kernel_source"]) == ("range", "k.h:6")


@pytest.mark.parametrize("options", ["", "--arch blackhole", "--dtype float32 --release 2026-08", "--release 2025-06"])
def test_a_reciprocal_that_is_flushed_inside_a_division_is_out_of_range(explain, options):
    line = f"x/y --input values:2e38,1e38,3e38 --input values:2e38,1e38,2e38 --max-ulp 1 {options}"
    assert leading(explain(line))["kind"] == "range"


def test_a_clamp_that_rounds_onto_a_pole_is_named(explain):
    first = leading(explain("logit --param eps=1e-6 --input values:0.5,0.25,1"))
    assert first["kind"] == "input-rounding"
    assert "is 1 instead of 0.999999" in first["message"]
    assert "pole" in first["message"]


@pytest.mark.parametrize("op", ["x * recip(x)", "3 * x / x"])
def test_a_golden_that_varies_only_in_a_doubles_last_bit_is_constant(explain, op):
    report = explain(f"'{op}' --input uniform:1:2")
    assert (report["passed"], [check["name"] for check in report["checks"]]) == (True, ["max-ulp"])


@pytest.mark.parametrize("op", ["x * recip(x) - 1", "-1 + recip(x) * x"])
def test_a_golden_of_zero_does_not_blame_the_inputs(explain, op):
    report = explain(f"'({op})' --input uniform:1:2")
    assert "input-rounding" not in [cause["kind"] for cause in report["causes"] if cause["share"] > 0.01]
    assert report["causes"][0]["site"].startswith("recip")


@pytest.mark.parametrize(("dtype", "high"), [("int32", 2 * 10**9), ("uint16", 65000)])
def test_a_golden_that_overflows_is_not_said_to_vary_little(explain, dtype, high):
    report = explain(f"add --dtype {dtype} --input randint:0:{high} --input randint:0:{high} --shape 32,32")
    assert leading(report)["kind"] == "range"
    assert not any("varies so little" in note for note in report["notes"])


def test_two_settings_are_tried_together(explain):
    report = explain(f"mul_tiles --fidelity lofi {TWO} --max-ulp 0.5", remedies=True)
    assert report["cheapest_remedy"] == "--fidelity hifi4 --fp32-dest"


def shares(report):
    return {(cause["kind"], cause["site"]): pytest.approx(cause["share"], abs=1e-7) for cause in report["causes"]}


@pytest.mark.parametrize(("a", "b"), [("tanh(x)", "sigmoid(y)"), ("exp(x)", "log(recip(y))")])
def test_shares_ignore_the_order_of_the_factors(explain, a, b):
    options = "--input uniform:0:3 --input uniform:1:2 --shape 32,32 --max-ulp 0.5 --release 2025-06"
    written = [
        f"op f(x, y)\n  {first}\n  {second}\n  return a * b\n"
        for first, second in [(f"a = {a}", f"b = {b}"), (f"b = {b}", f"a = {a}")]
    ]
    assert shares(explain(f"f.op {options}", written[0])) == shares(explain(f"f.op {options}", written[1]))
    # The FPU itself treats its two operands a little differently.
    one, other = (explain(f"'{op}' {options}")["causes"][0] for op in (f"{a} * {b}", f"{b} * {a}"))
    assert (one["site"], one["share"]) == (other["site"], pytest.approx(other["share"], abs=0.02))


def random_options(pick):
    return (
        f"--arch {pick(['wormhole', 'blackhole'])} --dtype {pick(['bfloat16', 'float32'])} "
        f"--shape {pick([9, '40,70'])} "
        f"--input uniform:1:2 --input {pick(['uniform:1:2', 'normal:0:30'])} {pick(['--max-ulp 0.5', '--pcc 1', ''])}"
    )


def assert_explains_what_runs(sfpusim, report, line):
    run = sfpusim.json("run", *shlex.split(line))
    assert {key: report[key] for key in ("pcc", "max_ulp", "max_atol")} == {
        key: run[key] for key in ("pcc", "max_ulp", "max_atol")
    }
    assert [1, *(rung["pcc"] for rung in report["rungs"])][-1] == pytest.approx(run["pcc"], abs=1e-9)


@pytest.mark.parametrize("seed", range(16))
def test_an_instruction_that_changes_no_output_changes_no_share(explain, sfpusim, seed):
    chance = random.Random(seed)
    pick = chance.choice
    effects = {SQUARE: "({}) ** 2", ROUND: "{}", times(3): "3 * ({})", plus(-1.5): "{} - 1.5", times(1.0078125): "{}"}
    lines = [SQUARE, *chance.choices(list(effects), k=3)]
    before, after = pick(["x + y", "x * y", "x"]), pick(["d0 + y", "d0 * y"])
    means = before
    for line in lines:
        means = effects[line].format(means)
    steps = [f"d0 = {before}", 'sfpu d0, "k.s"', f"d0 = {after}"]
    line = f"f.op {random_options(pick)}"

    def explained():
        (sfpusim.folder / "k.s").write_text(kernel(*lines))
        return explain(line, launch(after.replace("d0", f"({means})"), *steps))

    plain = explained()
    assert_explains_what_runs(sfpusim, plain, line)
    idle = ["SFPNOP", times(1), "SFPMOV L2, L0, 1; SFPMOV L0, L2, 1", "SFPLOADI L1, -1, 4; SFPAND L0, L1"]
    for extra in [*chance.sample(idle, 2), "SFPMUL L3, L0, L0, L9, 0; SFPNOP; SFPSTOCHRND L3, L3, L3, 1, 0, 0"]:
        lines.insert(chance.randrange(len(lines) + 1), extra)
    if "bfloat16" in line:
        lines.append("SFPLOADI L1, 0xffff, 0; SFPAND L0, L1")
    steps.insert(chance.randrange(1, 4), NOP)
    padded = explained()
    assert padded["pcc"] == plain["pcc"]
    assert shares(padded) == shares(plain)


@pytest.mark.parametrize("seed", range(12))
def test_an_op_that_changes_no_output_changes_no_share(explain, sfpusim, seed):
    pick = random.Random(seed).choice
    unary = ["exp", "log", "recip", "sqrt", "tanh", "sigmoid"]
    form = f"{pick(['add', 'mul', 'sub'])}(@({pick(unary)}(@(x))), @(tanh(@({pick(['y', 'x * y'])}))))"
    options = f"{random_options(pick)} --release {pick(['2025-06', '2026-09'])}"
    plain = explain(line := f"'{form.replace('@', '')}' {options}")
    assert_explains_what_runs(sfpusim, plain, line)
    idle = 'op same(x)\n  means x\n  launch\n    d0 = x\n    sfpu d0, "nop.s"\n\n'
    while "@" in form:
        form = form.replace("@", pick(["same", "same", ""]), 1)
    padded = explain(f"f.op {options}", f"{idle}return {form}\n")
    assert padded["pcc"] == plain["pcc"]
    assert shares(padded) == shares(plain)
