"""The ladder: each kind of cause planted alone, the field reports, and how shares and messages are made."""

import math
import random
import shlex

import numpy as np
import pytest

LOGIT = "logit --release 2023-12 --param eps=0.64453125 --input uniform:0:0.99 --shape 9,5,160,96 --seed 7340822"


def kernel(*lines, init=""):
    step = ["SFPLOAD L0, 0, 0, 0", *lines, "SFPSTORE 0, L0, 0, 0", "TTINCRWC 0, 2, 0, 0"]
    return "\n".join([".init", init, ".tile", ".rept 32", *step, ".endr", ""])


FUSED = """\
op f(x, y)
  means (x + y) ** 2
  launch
    set fp32_dest = true
    d0 = x + y
    sfpu d0, "square.s"
"""
SET_L12 = "SFPLOADI L0, bf16({}), 0\nSFPCONFIG 12, 0, 0"
TIMES_L12 = ("SFPMUL L0, L0, L12, L9, 0", "SFPNOP")
SQUARE = ("SFPMUL L0, L0, L0, L9, 0", "SFPNOP")
FILES = {
    "square.s": kernel(*SQUARE),
    "no_nop.s": kernel(SQUARE[0]),
    "rounds.s": kernel(*SQUARE, "SFPSTOCHRND L0, L0, L0, 1, 0, 0"),
    "adds_half.s": kernel(*SQUARE, "SFPLOADI L1, 0x8000, 2", "SFPIADD L0, L1, 0, 4"),
    "never_loaded.s": kernel(*TIMES_L12),
    "sets_three.s": kernel(init=SET_L12.format(3)),
    "negates.s": kernel("SFPMUL L0, L0, L11, L9, 0", "SFPNOP"),
    "spoils_l11.s": kernel(init="SFPLOADI L0, bf16(0.5), 0\nSFPCONFIG 11, 0, 0"),
    "wrong.op": "op f(x)\n  means abs(x)\n  return neg(x)\n",
    "fused.op": FUSED,
    "opaque.op": 'op k(x)\n  launch\n    d0 = x\n    sfpu d0, "square.s"\n\nreturn neg(k(x))\n',
    "via_src.op": "op f(x)\n  means x\n  launch\n    d0 = via_src(x)\n",
}


@pytest.fixture
def explain(sfpusim):
    for name, text in FILES.items():
        (sfpusim.folder / name).write_text(text)
    # Whole numbers below 256 are exact in bfloat16, so nothing is lost on the way in.
    np.save(sfpusim.folder / "whole.npy", np.arange(1024, dtype=np.float32).reshape(32, 32) % 128 + 128)

    def run(line):
        report = sfpusim.json("explain", *shlex.split(line), status=(0,))
        shares = [cause["share"] for cause in report["causes"]]
        assert shares == sorted(shares, reverse=True)
        assert not shares or sum(shares) == pytest.approx(1, abs=1e-6)
        return report

    return run


def remedies(report):
    return {remedy["change"]: remedy for remedy in report["remedies"]}


def test_the_logit_bug_is_the_formula(explain):
    report = explain(LOGIT)
    first = report["causes"][0]
    assert (report["measure"], first["kind"], first["site"]) == ("pcc", "formula", "logit")
    assert first["share"] > 0.99
    assert "x >= 0.6445 (34.8%" in first["message"]
    assert first["range"]["intervals"] == [pytest.approx([0.64453125, 0.99], abs=1e-4)]
    (x,) = first["example"]["inputs"]
    assert first["example"]["after"] == pytest.approx(math.log(x / (1 - x)))
    assert report["rungs"][0]["pcc"] == pytest.approx(-0.71012, abs=1e-5)
    assert report["rungs"][-1]["pcc"] == pytest.approx(report["pcc"], abs=1e-12)
    fixed = remedies(report)["--release 2024-03"]
    assert fixed["passed"]
    assert fixed["pcc"] == pytest.approx(0.99555, abs=1e-5)
    assert remedies(report)[report["cheapest_remedy"]]["cycles_per_tile"] <= fixed["cycles_per_tile"]


@pytest.mark.parametrize(("release", "step"), [("2023-12", "logit/mul#4"), ("2024-03", "logit/where#4/mul")])
def test_the_nan_of_logit_is_lost_at_a_multiply(explain, release, step):
    first = explain(f"logit --release {release} --param eps=1000 --input uniform:0:0.99 --shape 181,76")["causes"][0]
    assert (first["kind"], first["site"], first["share"]) == ("special-value", step, pytest.approx(1))


FIELD_REPORTS = {
    25217: (
        "log --release 2025-07 --input values:1.4609,0.2910,0.9609,1.5703,0.4941,-1.5156,-0.25,0.5742,0.3262,-0.5664",
        "special-value",
    ),
    4405: ("logit --release 2023-12 --param eps=0.140625 --input uniform:0:0.99 --shape 64,384", "formula"),
    "12923-hifi2": (
        "mul --release 2024-09 --fidelity hifi2 --input values:1.3125 --input values:7.96875",
        "fpu-rounding",
    ),
    "12923-hifi4": ("mul --release 2024-09 --input values:1.3125 --input values:7.96875", "fpu-rounding"),
    34664: (
        "add --release 2025-12 --input values:1 "
        "--input values:0.00341796875,0.003448486328,0.00373840332,0.01129150391,0.01953125",
        "fpu-rounding",
    ),
    14825: ("subtract --release 2024-11 --dtype fp32 --input values:1 --input values:0.00030171126", "fpu-rounding"),
    14672: ("reciprocal --release 2024-11 --dtype bfloat8_b --input values:0,1,2,3,4,5,6,7", "shared-exponent"),
    "52141-add": ("add --arch bh --release 2026-08 --input values:inf --input values:-inf", "special-value"),
    "52141-multiply": ("multiply --arch bh --release 2026-08 --input values:inf --input values:0", "special-value"),
    "52141-divide": ("divide --arch bh --release 2026-08 --input values:inf --input values:inf", "special-value"),
    51557: ("neg --arch bh --release 2026-07 --input values:nan", "special-value"),
    55797: ("reciprocal --arch bh --release 2026-09 --dtype fp32 --input values:6.905755e35", "range"),
    30147: ("typecast --release 2025-10 --dtype fp32 --output-dtype bf16 --input values:128.5", "dst-rounding"),
}


@pytest.mark.parametrize(("line", "kind"), FIELD_REPORTS.values(), ids=map(str, FIELD_REPORTS))
def test_a_field_report_has_its_cause_first(explain, line, kind):
    """The keys are tt-metal's issues. The kinds are model-labelled."""
    assert explain(line)["causes"][0]["kind"] == kind


PLANTED = {
    "formula": "wrong.op --input linspace:-64:63 --shape 128",
    "input-rounding": "identity --input uniform:1000:1016",
    "unpack-narrowing": "via_src.op --dtype fp32 --input uniform:1:2",
    "fidelity": "mul --fidelity lofi --fp32-dest --output-dtype fp32 --input whole.npy --input whole.npy",
    "fpu-rounding": "add --input whole.npy --input values:0.4375",
    "approximation": "log --release 2025-06 --dtype fp32 --input whole.npy",
    "dst-rounding": "square.s --golden 'x * x' --input whole.npy",
    "pack-rounding": "square.s --golden 'x * x' --input whole.npy --fp32-dest",
    "shared-exponent": "identity --dtype bfloat8_b --input values:4096,1,2,3",
    "special-value": "identity --input values:1,2,nan",
    "range": "mul --release 2025-06 --input values:0x1p-100 --input values:0x1p-30",
    "padding": "recip --release 2025-06 --dtype bfloat8_b --input values:1,1.25,1.5,1.75",
    "hazard": "no_nop.s --golden 'x * x' --input randint:-11:12",
    "stale-state": "never_loaded.s --golden '3 * x' --input randint:-80:80",
}


@pytest.mark.parametrize(("kind", "line"), PLANTED.items(), ids=PLANTED)
def test_a_planted_cause_comes_first(explain, kind, line):
    first = explain(line)["causes"][0]
    assert first["kind"] == kind
    assert first["share"] > 0.95
    assert first["example"]["before"] != first["example"]["after"]


@pytest.mark.parametrize(
    "line",
    [
        "neg --input whole.npy",
        "add --input randint:-100:100 --input randint:-100:100",
        "add --dtype int32",
        "'where(gt(x, 0), x, y)' --release 2023-12 --input randint:-9:9 --input values:inf",
        "mul --input values:3 --input values:5 --shape scalar",
        "log --shape 0,3",
    ],
)
def test_no_loss_has_no_causes(explain, line):
    report = explain(line)
    assert (report["passed"], report["causes"], report["remedies"]) == (True, [], [])


@pytest.mark.parametrize("file", ["rounds.s", "adds_half.s"])
def test_rounding_in_software_is_not_approximation(explain, file):
    (cause,) = explain(f"{file} --golden 'x * x' --input whole.npy")["causes"]
    assert cause["kind"] == "dst-rounding"


def test_a_constant_spoilt_by_the_op_before_is_stale_state(explain):
    report = explain("negates.s --golden=-x --input whole.npy --after spoils_l11.s")
    assert [cause["kind"] for cause in report["causes"]] == ["stale-state"]
    assert report["cheapest_remedy"] == "without --after"


def test_an_unset_constant_is_shown_with_the_value_that_the_op_before_left(explain, sfpusim):
    row = "SFPLOAD L0, 0, 0, 0; SFPMUL L0, L0, L12, L9, 0; SFPNOP; SFPSTORE 0, L0, 0, 0; TTINCRWC 0, 2, 0, 0"
    (sfpusim.folder / "scales.s").write_text(f".rept 32; {row}; .endr")
    (sfpusim.folder / "leaves_2.s").write_text("SFPLOADI L0, bf16(2), 0; SFPCONFIG 12, 0, 0")
    (cause,) = explain("scales.s --golden '3 * x' --input values:4 --after leaves_2.s")["causes"]
    assert cause["kind"] == "stale-state"
    assert "is 8 instead of 12" in cause["message"]
    assert "cancel" not in cause["message"]


def test_a_hazard_is_mended_by_waiting(explain):
    assert remedies(explain(PLANTED["hazard"]))["the missing NOPs added"]["pcc"] == pytest.approx(1)


def test_the_fpu_is_told_from_the_kernel_in_one_launch(explain):
    report = explain("fused.op --output-dtype fp32 --input whole.npy --input values:0.03125")
    assert report["causes"][0]["kind"] == "fpu-rounding"
    assert report["causes"][0]["share"] > 0.99


def test_cancellation_is_named_where_it_magnifies(explain):
    first = explain("'sub(x, 1)' --dtype bf16 --input uniform:1:1.02")["causes"][0]
    assert (first["kind"], first["site"], first["magnification"]["site"]) == ("input-rounding", "x", "sub")
    (x,) = first["example"]["inputs"]
    assert first["magnification"]["factor"] == pytest.approx(x / (x - 1))
    assert "Cancellation in sub" in first["message"]


def test_rungs_that_cancel_are_one_cause(explain):
    report = explain(FIELD_REPORTS["12923-hifi2"][0])
    exact = 1.3125 * 7.96875
    at_hifi4 = (10.5 - exact) / (exact - 10.4375)
    assert [(r["kind"], r["share"]) for r in report["rungs"]] == [
        ("fpu-rounding", pytest.approx(at_hifi4)),
        ("fidelity", pytest.approx(1 - at_hifi4)),
    ]
    assert [cause["rungs"] for cause in report["causes"]] == [[0, 1]]


def test_many_like_roundings_are_one_cause(explain):
    report = explain("'x + y + y + y + y' --input values:256 --input values:0.5")
    assert len(report["rungs"]) == 4
    assert [cause["kind"] for cause in report["causes"]] == ["fpu-rounding"]


def test_a_truncated_scalar_is_blamed(explain):
    first = explain("'x * 0.999' --release 2025-06 --input values:1,2,4")["causes"][0]
    assert (first["kind"], first["share"]) == ("input-rounding", pytest.approx(1))
    assert "scalar" in first["message"]


def test_a_broadcast_operand_is_located(explain, sfpusim):
    np.save(sfpusim.folder / "column.npy", np.array([[1], [2], [1.003]], dtype=np.float32))
    first = explain("mul --input values:1,2,4,8 --input column.npy")["causes"][0]
    assert (first["site"], first["range"]["operand"]) == ("y", "y")
    assert first["range"]["share_of_elements"] == pytest.approx(1 / 3)
    assert first["example"]["index"] == 8


def test_a_ulp_check_is_explained_by_the_elements_that_fail_it(explain):
    line = "log --release 2025-06 --input uniform:0.9:100"
    assert explain(line)["causes"][0]["kind"] == "dst-rounding"
    assert explain(line + " --max-ulp 8")["causes"][0]["kind"] in ("approximation", "input-rounding")


def test_one_outlier_that_ruins_pcc_is_not_lost_among_roundings(explain, sfpusim):
    x = np.linspace(1, 2, 65536, dtype=np.float32)
    x[777] = 0
    np.save(sfpusim.folder / "x.npy", x)
    report = explain("recip --release 2025-06 --input x.npy")
    first = report["causes"][0]
    assert (first["kind"], first["example"]["index"], first["range"]["intervals"]) == ("special-value", 777, [[0, 0]])
    assert any("outliers" in note for note in report["notes"])


def test_a_nearly_constant_golden_is_pcc_s_fault(explain):
    report = explain(PLANTED["input-rounding"])
    assert not report["passed"]
    assert any("PCC misleads" in note and "0.5 ULP" in note for note in report["notes"])


def test_the_rounding_of_a_golden_file_is_not_the_formula(explain, sfpusim):
    (sfpusim.folder / "golden.txt").write_text("128\n")
    report = explain(FIELD_REPORTS[30147][0] + " --golden golden.txt")
    assert [cause["kind"] for cause in report["causes"]] == ["dst-rounding"]


def test_a_wrong_golden_is_the_formula(explain):
    assert explain("log --golden 'log1p(x)' --input uniform:0.01:1")["causes"][0]["kind"] == "formula"


def test_a_bare_kernel_is_explained_against_a_golden_file(explain, sfpusim):
    np.save(sfpusim.folder / "golden.npy", np.load(sfpusim.folder / "whole.npy") ** 2)
    assert explain("square.s --input whole.npy --golden golden.npy")["causes"][0]["kind"] == "dst-rounding"


def test_a_kernel_without_a_meaning_makes_its_graph_one_step(explain):
    (cause,) = explain("opaque.op --golden '-x ** 3' --input whole.npy")["causes"]
    assert (cause["kind"], cause["site"]) == ("approximation", "k")
    assert "`means`" in cause["message"]


@pytest.mark.parametrize(("line", "pointer"), [("square.s", "--golden"), ("rand --shape 32,32", "rng")])
def test_without_a_golden_there_is_a_pointer(explain, line, pointer):
    report = explain(line)
    assert report["causes"] == []
    assert pointer in report["notes"][0]


def test_when_no_remedy_passes_it_says_so(sfpusim):
    assert "None of these passes" in sfpusim("explain", "log", "--golden", "exp(-x)").stdout


def test_a_remedy_is_what_its_options_give(explain, sfpusim):
    line = "'log(x) * y' --release 2025-06 --fidelity lofi --pcc 0.999999 --input uniform:1:2 --input uniform:1:2"
    tried = [remedy for remedy in explain(line)["remedies"] if remedy["change"].startswith("--")]
    assert {"--fidelity hifi4", "--fp32-dest", "--dtype float32", "--release 2026-09"} <= {r["change"] for r in tried}
    for remedy in tried:
        words = shlex.split(line)
        change = remedy["change"].split()
        for option in set(change) & set(words):
            if option.startswith("--"):
                del words[words.index(option) : words.index(option) + 2]
        run = sfpusim.json("run", *words, *change)
        for key in ("pcc", "passed", "cycles_per_tile"):
            assert remedy[key] == run[key]


def test_the_threads_change_nothing(explain):
    line = "'log(x * recip(1 - x))' --release 2024-03 --input uniform:0:1 --shape 200,300 --no-remedies"
    assert explain(line + " --threads 1") == explain(line + " --threads 3")


def test_a_product_is_explained_by_its_stages(explain):
    report = explain("'prod(x * 2, dim=0)' --release 2025-06 --input values:1e30,1e30,1e-30 --shape 3,1")
    assert report["causes"][0]["kind"] == "range"
    report = explain("prod --release 2025-06 --input uniform:0.9:1.1 --shape 32,32")
    assert (report["measure"], report["causes"][0]["kind"]) == ("relative-error", "pack-rounding")


def test_rounding_before_a_reduction_is_carried_through_it(explain):
    report = explain("prod --param dim=0 --input values:2,1.003,4 --shape 3,1")
    (cause,) = report["causes"]
    assert (cause["kind"], cause["example"]["before"], cause["example"]["after"]) == (
        "input-rounding",
        pytest.approx(8.024),
        8,
    )


@pytest.mark.parametrize("seed", range(24))
def test_any_graph_s_ladder_ends_at_its_result(explain, seed):
    pick = random.Random(seed).choice
    unary, binary = ["log", "recip", "exp", "sqrt", "tanh", "neg", "tan"], ["add", "sub", "mul", "div", "lt"]
    inputs = ["uniform:-5:5", "normal:0:1e20", "uniform:1e-39:1e-37", "values:2", "values:nan", "values:inf"]
    step = f"{pick(binary)}({pick(unary)}(x), {pick(['y', 'y * 0.1', 'where(gtz(x), y, 0.3)'])})"
    report = explain(
        f"'{pick(unary)}({step})' --input {pick(inputs)} --input {pick(inputs)} --no-remedies "
        f"--shape {pick(['scalar', '7', '3,40'])} --release {pick(['2023-12', '2026-09'])} "
        f"--dtype {pick(['bf16', 'fp32', 'bfloat8_b'])}"
    )
    assert report["causes"] or report["passed"]
    assert all(cause["share"] > -0.5 for cause in report["causes"])
    if report["rungs"]:
        assert report["rungs"][-1]["pcc"] == pytest.approx(report["pcc"], abs=1e-9)


def test_the_worked_element_is_one_that_pcc_sees(explain):
    """Past ln(2^128) = 88.72 both sides are infinite, so only inputs that round back across that limit cost PCC."""
    cause = explain("exp --input uniform:-100:100 --no-remedies")["causes"][0]
    assert 88.72 < cause["example"]["inputs"][0] <= 88.75
    assert "crosses 3.4e38" in cause["message"]


def test_a_comparison_whose_difference_is_flushed_is_out_of_range(explain):
    assert explain("gt --release 2026-09 --input values:2e-38 --input values:1.5e-38")["causes"][0]["kind"] == "range"


def test_a_cast_that_rounds_where_torch_truncates_is_no_approximation(explain):
    causes = explain("typecast --output-dtype uint16 --input values:1.5,2.75,300")["causes"]
    assert [cause["kind"] for cause in causes] == ["dst-rounding"]


def test_a_nan_that_bfloat16_cannot_keep_is_said_to_be_so(explain):
    assert "Nor would a NaN survive" in explain("log --input values:-1,2,3")["causes"][0]["message"]
