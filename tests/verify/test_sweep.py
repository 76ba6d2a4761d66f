"""Sweeps against figures from cards and against NumPy, and their parts."""

import json

import numpy as np
import pytest

TINY = 2.0**-126
OUTCOMES = [
    "exact",
    "faithful",
    "inexact",
    "flushed",
    "zeroed",
    "unflushed",
    "overflow",
    "undefined",
    "mismatch",
    "special",
]

# Measured on cards and published by https://github.com/tenstorrent/tt-eltwise-accuracy-report (ttnn 0.78 and 0.79):
# max ULP, mean ULP, the correctly rounded fraction, the exact, faithful, inexact and zeroed counts, the worst input.
SILICON = {
    ("log", "wormhole"): (0.78, 0.534, 0.998, [32449, 63, 0, 0], "0x3fa2"),
    ("log", "blackhole"): (0.78, 0.534, 0.998, [32449, 63, 0, 0], "0x3fa2"),
    ("recip", "wormhole"): (0.512, 0.507, 0.984, [63504, 1008, 0, 2], "0x00ac"),
    ("recip", "blackhole"): (0.498, 0, 1, [64512, 0, 0, 2], "0x00ff"),
    ("exp", "wormhole"): (0.892, 0.556, 0.983, [47909, 1153, 0, 0], "0xc1fb"),
    ("tanh", "blackhole"): (0.811, 0.586, 0.997, [64808, 214, 0, 2], "0x4042"),
    ("logit", "wormhole"): (64, 1.67, 0.985, [15879, 187, 62, 0], "0x3eff"),
    ("logit", "blackhole"): (64, 1.67, 0.985, [15879, 187, 62, 0], "0x3eff"),
}

# Each element is the sum of its lane's elements so far, so a result depends on where the core last started afresh.
RUNNING_SUM = """
.rept 32
    SFPLOAD  L0, 0, 0, 0
    SFPADD   L1, L10, L0, L1, 0
    SFPNOP
    SFPSTORE 0, L1, 0, 0
    TTINCRWC 0, 2, 0, 0
.endr
"""


def three_digits(value):
    return float(f"{value:.3g}")


@pytest.mark.parametrize(("op", "arch"), SILICON)
def test_bf16_matches_the_cards(sfpusim, op, arch):
    max_ulp, mean_ulp, fraction, counts, worst = SILICON[op, arch]
    sweep = sfpusim.json("sweep", op, "--arch", arch, "--release", "2026-09")
    assert sweep["inputs"] == 65536
    assert three_digits(sweep["max_ulp"]) == max_ulp
    assert three_digits(sweep["mean_ulp"]) == mean_ulp
    assert three_digits(sweep["correctly_rounded_fraction"]) == fraction
    assert [sweep["outcomes"][name] for name in ("exact", "faithful", "inexact", "zeroed")] == counts
    assert sweep["worst"][0]["x_bits"] == worst


def test_special_values_match_the_cards(sfpusim):
    specials = sfpusim.json("sweep", "log", "--release", "2026-09")["specials"]
    assert [row["device"] for row in specials] == ["-inf", "inf", "inf", "inf", "inf", -87.5, "inf"]
    assert [row["agrees"] for row in specials] == [True, False, True, False, False, True, False]


def test_fp32_finds_the_cards_worst_input(sfpusim):
    sweep = sfpusim.json("sweep", "log", "--release", "2026-09", "--dtype", "float32", "--range", "1.25:1.3125")
    assert three_digits(sweep["max_ulp"]) == 0.961
    assert (sweep["worst"][0]["x_bits"], sweep["worst"][0]["device_bits"]) == ("0x3fa41658", "0x3e7e543e")


def floats_between(low, high, step=1):
    first, last = np.array([low, high], np.float32).view(np.uint32)
    return np.arange(first, last + 1, step, dtype=np.uint32).view(np.float32)


def every_bf16():
    return (np.arange(65536, dtype=np.uint32) << 16).view(np.float32)


def score(operands, golden, result, bits):
    """Each element's outcome and ULP error, from the definitions in docs/sweeps.md."""

    def spacing(value):
        return np.ldexp(1.0, np.clip(np.frexp(np.maximum(np.abs(value), TINY))[1] - 1, -126, 127) - bits)

    def place(value):
        return value.astype(np.float32).view(np.int32).astype(np.int64) >> (23 - bits)

    if bits < 23:
        fraction, exponent = np.frexp(golden)
        golden = np.ldexp(fraction.astype(np.float32).astype(np.float64), exponent)
    rounded = np.rint(golden / spacing(golden)) * spacing(golden)
    finite, small, small_result = np.abs(rounded) < 2.0**128, np.abs(rounded) < TINY, np.abs(result) < TINY
    ulp = np.where(small, 0, np.abs(golden - result) / spacing(rounded))
    rules = {
        "special": np.any([~np.isfinite(x) | (np.abs(x) < TINY) for x in operands], axis=0),
        "mismatch": finite != np.isfinite(result),
        "undefined": np.isnan(golden),
        "overflow": ~finite,
        "unflushed": small & ~small_result,
        "flushed": small & (golden != 0),
        "zeroed": small_result & ~small,
        "exact": small | (rounded == result),
        "faithful": (np.abs(place(rounded) - place(result)) == 1)
        & (np.abs(golden - result) <= np.abs(rounded - result)),
    }
    outcome = np.select(list(rules.values()), [OUTCOMES.index(name) for name in rules], OUTCOMES.index("inexact"))
    return outcome, np.where(outcome <= 2, ulp, -1)


def assert_tally(figures, outcome, ulp):
    assert figures["inputs"] == len(outcome)
    assert figures["outcomes"] == dict(zip(OUTCOMES, np.bincount(outcome, minlength=10).tolist(), strict=True))
    assert figures["max_ulp"] == pytest.approx(ulp.max(initial=0), rel=1e-6, abs=1e-7)
    misrounded = ulp[(outcome == 1) | (outcome == 2)]
    assert figures["mean_ulp"] == pytest.approx(misrounded.mean() if len(misrounded) else 0, rel=1e-6)
    if np.any(ulp >= 0):
        assert figures["correctly_rounded_fraction"] == pytest.approx(np.mean(ulp[ulp >= 0] <= 0.5))


def check_against_numpy(sfpusim, case, operands, function, bits=7, ranges=()):
    """Takes the results from `run`, and does all the rest again."""
    inputs = []
    for i, x in enumerate(operands):
        np.save(sfpusim.folder / f"{i}.npy", x)
        inputs += ["--input", f"{i}.npy"]
    sfpusim("run", *case, *inputs, "--output", "out.npy", status=(0, 1))
    with np.errstate(all="ignore"):
        result = np.load(sfpusim.folder / "out.npy").astype(np.float64)
        outcome, ulp = score(operands, function(*(x.astype(np.float64) for x in operands)), result, bits)

    sweep = sfpusim.json("sweep", *case, *(word for span in ranges for word in ("--range", span)))
    assert_tally(sweep, outcome, ulp)
    assert [point["ulp"] for point in sweep["worst"]] == pytest.approx(np.sort(ulp)[::-1][:10].tolist(), rel=1e-6)
    for point in sweep["worst"]:
        at = np.all([x == point[name] for name, x in zip("xy", operands, strict=False)], axis=0)
        assert (result[at][0], ulp[at][0]) == pytest.approx((point["device"], point["ulp"]), rel=1e-6)
    limits = [-0.5] + [float(row["up_to_ulp"]) for row in sweep["histogram"]]
    assert [row["count"] for row in sweep["histogram"]] == np.diff([np.sum(ulp <= x) for x in limits]).tolist()
    binade = operands[0].view(np.uint32) >> 23
    assert len(sweep["binades"]) == len(np.unique(binade))
    for row in sweep["binades"]:
        inside = binade == row["exponent"] + 127 + (256 if row["sign"] < 0 else 0)
        assert_tally(row, outcome[inside], ulp[inside])
    return sweep, outcome, ulp


@pytest.mark.parametrize(
    ("case", "function"),
    [
        (["log", "--release", "2023-12"], np.log),
        (["recip", "--arch", "grayskull"], np.reciprocal),
        (["exp", "--release", "2025-06"], np.exp),
        (["mul(x, x)", "--fidelity", "lofi"], np.square),
        (["relu(x - 3)"], lambda x: np.maximum(x - 3, 0)),
    ],
)
def test_bf16_statistics(sfpusim, case, function):
    check_against_numpy(sfpusim, case, [every_bf16()], function)


def test_fp32_statistics_and_group_maxima(sfpusim):
    x = floats_between(1.99, 2.03)
    span = f"{float(x[0])}:{float(x[-1])}"
    sweep, outcome, ulp = check_against_numpy(sfpusim, ["log", "--dtype", "float32"], [x], np.log, 23, [span])
    group = x.view(np.uint32) >> 16
    maxima = [np.argmax(np.where(group == g, ulp, -2)) for g in np.unique(group)]
    assert_tally(sweep["group_maxima"], outcome[maxima], ulp[maxima])


def test_pair_statistics(sfpusim):
    every = every_bf16()
    x, y = (grid.ravel() for grid in np.meshgrid(floats_between(1.96875, 2.015625, 65536), every[np.abs(every) <= 8]))
    check_against_numpy(sfpusim, ["mul", "--fidelity", "hifi2"], [x, y], np.multiply, 7, ["1.96875:2.015625", "-8:8"])


def test_integers(sfpusim):
    sweep = sfpusim.json("sweep", "identity", "--dtype", "int32", "--range", "-70000:5", "--golden", "max(x, -69990)")
    assert (sweep["inputs"], sweep["max_ulp"], sweep["worst"][0]["x"]) == (70006, 10, -70000)
    assert (sweep["outcomes"]["faithful"], sweep["outcomes"]["inexact"], sweep["mean_ulp"]) == (1, 9, 5.5)


@pytest.mark.parametrize(("span", "count"), [("1:2", 129), ("1.001:1.999", 127), ("0:0", 2), ("-inf:inf", 65282)])
def test_a_range_includes_its_ends(sfpusim, span, count):
    assert sfpusim.json("sweep", "identity", "--range", span)["inputs"] == count


def test_faults_without_a_ulp_error_are_shown(sfpusim):
    sweep = sfpusim.json("sweep", "log", "--release", "2025-06", "--range", "-1:-1")
    assert [(f["outcome"], f["x"], f["device"], f["reference"]) for f in sweep["faults"]] == [
        ("mismatch", -1, -4.375, "nan")
    ]
    assert "x = nan gives 0, not 1" in sfpusim("sweep", "fill(x, 0)", "--golden", "isnan(x)").stdout


@pytest.mark.parametrize(
    ("case", "status"),
    [
        (["log", "--max-ulp", "0.8"], 0),
        (["log", "--max-ulp", "0.7"], 1),
        (["log", "--release", "2023-12"], 0),
        (["recip", "--max-ulp", "0.6"], 0),  # Its two zeroed results are the smallest normal.
        (["fill(x, 0)", "--golden", "max(x, 0)", "--range", "-1:1", "--max-ulp", "1"], 1),
        (["gt(x, inf)", "--golden", "isposinf(x)", "--max-ulp", "1"], 1),
        (["gt(x, inf)", "--golden", "isposinf(x)", "--max-ulp", "1", "--range", "-9:9"], 0),
        (["relu", "--golden", "0 * x", "--max-ulp", "1"], 1),
        (["abs", "--golden", "sqrt(x) ** 2", "--max-ulp", "1"], 1),
        (["log", "--range", "-2:-1", "--max-ulp", "1"], 1),
    ],
)
def test_the_ulp_limit(sfpusim, case, status):
    assert sfpusim.json("sweep", *case, status=(status,))["passed"] == (status == 0)


CASES = [
    ["logit", "--release", "2023-12", "--param", "eps=0.25"],
    ["exp", "--dtype", "float32", "--range", "0.99:1.02"],
    ["add", "--range", "0.99:1.02", "--range", "-4:4"],
    ["sum.s", "--golden", "x", "--cores", "2"],
]


@pytest.mark.parametrize("case", CASES)
def test_nothing_depends_on_shards_threads_or_simd(sfpusim, case):
    (sfpusim.folder / "sum.s").write_text(RUNNING_SUM)
    whole = sfpusim("sweep", *case, "--json", "--html", "whole.html", "--threads", "3").stdout
    for i, simd in enumerate(["portable", "avx2", "avx512"], 1):
        sfpusim("sweep", *case, "--shard", f"{i}/3", "--output", i, "--threads", "1", env={"SFPUSIM_SIMD": simd})
    assert sfpusim("merge", 2, 3, 1, "--json", "--html", "merged.html").stdout == whole
    assert (sfpusim.folder / "merged.html").read_text() == (sfpusim.folder / "whole.html").read_text()


def write_parts(sfpusim, shards, *case):
    names = [f"part{shard.replace('/', 'of')}.json" for shard in shards]
    for shard, name in zip(shards, names, strict=True):
        (sfpusim.folder / name).write_text(sfpusim("sweep", *(case or ["log"]), "--shard", shard).stdout)
    return names


def test_shards_may_count_from_zero_and_be_empty(sfpusim):
    parts = write_parts(sfpusim, [f"{i}/6" for i in range(6)])
    assert sfpusim("merge", *parts).stdout == sfpusim("sweep", "log").stdout


def test_missing_and_repeated_parts(sfpusim):
    zero, one, three, four, other = write_parts(sfpusim, ["0/4", "1/4", "3/4", "4/4", "1/2"])
    assert "missing 2 of the 4 parts: 2/4, 4/4" in sfpusim.error("merge", one, three)
    assert "missing 1 of the 4 parts: 2/4" in sfpusim.error("merge", zero, one, three)
    assert "repeated" in sfpusim.error("merge", one, three, one)
    assert "repeated" in sfpusim.error("merge", zero, one, three, four)
    assert "number of shards" in sfpusim.error("merge", four, other)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (["--arch", "blackhole"], "chip"),
        (["--range", "1:2"], "range"),
        (["--golden", "log2(x)"], "golden"),
        (["--release", "2023-12"], "kernels"),
        (["--max-ulp", "1"], "ULP limit"),
    ],
)
def test_mismatched_parts(sfpusim, change, named):
    parts = write_parts(sfpusim, ["1/2"]) + write_parts(sfpusim, ["2/2"], "log", *change)
    assert f"differ in {named}" in sfpusim.error("merge", *parts)


def test_an_edited_kernel_is_a_mismatch_but_a_moved_one_is_not(sfpusim):
    for name in ("a.s", "b.s"):
        (sfpusim.folder / name).write_text(RUNNING_SUM)
    parts = write_parts(sfpusim, ["1/2"], "a.s", "--golden", "x") + write_parts(
        sfpusim, ["2/2"], "b.s", "--golden", "x"
    )
    assert sfpusim.json("merge", *parts) == sfpusim.json("merge", *reversed(parts))
    (sfpusim.folder / "a.s").write_text(RUNNING_SUM.replace("L10", "L11"))
    write_parts(sfpusim, ["2/2"], "a.s", "--golden", "x")
    assert "differ in kernels" in sfpusim.error("merge", *parts)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda part: part.update(version=2), "version"),
        (lambda part: part.update(format="other"), "not a sweep part"),
        (lambda part: part.pop("worst"), "damaged"),
        (lambda part: part["slices"].pop(), "damaged"),
        (lambda part: part["slices"][9].update(max_ulp=1e6), "damaged"),
        (lambda part: part["histogram"].append(-1), "damaged"),
        (lambda part: part["specials"][0].update(operands=[]), "damaged"),
        (lambda part: part["subject"].update(operands=[]), "damaged"),
    ],
)
def test_damaged_parts(sfpusim, damage, message):
    part = json.loads(sfpusim("sweep", "log", "--shard", "1/1").stdout)
    damage(part)
    assert message in sfpusim.error("merge", "-", stdin=json.dumps(part))


def test_a_stored_part_still_merges(sfpusim, data):
    sweep = sfpusim.json("merge", data / "sweep" / "log-version-1.json")
    assert (sweep["inputs"], three_digits(sweep["max_ulp"])) == (3, 0.78)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (["log", "--range", "2:1"], "empty"),
        (["log", "--range", "1"], "LO:HI"),
        (["log", "--range", "1.001:1.002"], "no bfloat16 value"),
        (["log", "--range", "1:2", "--range", "1:2"], "1 operand"),
        (["log", "--shard", "5/4"], "I/N"),
        (["log", "--shard", "0/0"], "I/N"),
        (["log", "--dtype", "bfloat8_b"], "--output-dtype"),
        (["log", "--golden", "golden.npy"], "expression"),
        (["log", "--html", "absent/page.html"], "absent"),
        (["add", "--dtype", "float32"], "--range"),
        (["prod"], "element-wise"),
        (["uniform"], "no operand"),
        (["dropout"], "random"),
    ],
)
def test_refusals(sfpusim, case, message):
    assert message in sfpusim.error("sweep", *case)
