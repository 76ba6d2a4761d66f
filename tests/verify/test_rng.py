"""`sfpusim rng` on the library's generators, and on NumPy's with faults planted in them."""

import math

import numpy as np
import pytest
from tiles import nearest_even, truncated

FLOAT_MAX = float(np.finfo(np.float32).max)
NARROW = ["--low", 32.25, "--high", 33]
FEWER = ["--samples", 2**17]


def kinds(report):
    return {cause["kind"] for cause in report["causes"]}


def shares(report):
    return {entry["value"]: entry["count"] / report["samples"] for entry in report["counts"]}


def named(report, name):
    return next(test for test in report["tests"] if test["name"] == name)


def test_rounding_to_nearest_puts_a_sixth_on_high(sfpusim):
    report = sfpusim.json("rng", "rand", "--release", "2025-09", *NARROW, status=(1,))
    assert report["samples"] == 2**20
    assert shares(report) == pytest.approx({32.25: 1 / 6, 32.5: 1 / 3, 32.75: 1 / 3, 33: 1 / 6}, abs=0.01)
    assert report["out_of_range"] == report["counts"][-1]["count"]
    assert kinds(report) >= {"rounds-onto-high", "rounds-to-nearest", "shifted-lanes", "tile-means"}
    assert any("1:2:2" in cause["message"] for cause in report["causes"])


@pytest.mark.parametrize("arch", ["wormhole", "blackhole"])
def test_the_closed_range_of_2026_halves_both_ends(sfpusim, arch):
    report = sfpusim.json("rng", "uniform", "--arch", arch, "--release", "2026-08", *NARROW, *FEWER, status=(1,))
    assert shares(report) == pytest.approx({32.25: 0.25, 32.5: 0.5, 32.75: 0.25}, abs=0.01)
    assert report["out_of_range"] == 0
    assert kinds(report) == {"closed-range"}


def test_truncation_leaves_a_negative_range(sfpusim):
    report = sfpusim.json("rng", "uniform", "--release", "2025-06", "--low", -33, "--high", -32.75, *FEWER)
    assert report["out_of_range"] > 0.999 * report["samples"]


BFLOAT16 = [(32.25, 33), (0, 1), (-1, 1), (0.1, 0.9), (-100, 0.001), (-FLOAT_MAX, FLOAT_MAX), (-1e-37, 1e-37)]
WIDE = [("float32", *ends) for ends in [(0, 1), (3, 7), (2.0**-126, FLOAT_MAX), (-0.3, 0.7), (-1e-37, 1e-37)]]
WIDE += [("int32", 5, 24), ("int32", -(2**31), 2**31 - 1), ("uint32", 0, 2**32), ("uint32", 1, 3 * 2**30 + 1)]


@pytest.mark.parametrize(
    ("arch", "dtype", "low", "high"),
    [(arch, "bfloat16", *ends) for arch in ("grayskull", "wormhole") for ends in BFLOAT16]
    + [("wormhole", *case) for case in WIDE]
    + [("blackhole", "bfloat16", 32.25, 33), ("blackhole", "float32", 0, 1), ("blackhole", "int32", 5, 24)],
)
def test_uniform_exact_passes(sfpusim, arch, dtype, low, high):
    options = ["--arch", arch, "--dtype", dtype, f"--low={low}", f"--high={high}", "--samples", 2**18]
    report = sfpusim.json("rng", "uniform_exact", *options, status=(0,))
    assert not any(test["skipped"] for test in report["tests"])
    assert report["diagnostics"] == []


@pytest.mark.parametrize(
    ("words", "causes"),
    [
        ("bernoulli", set()),
        ("bernoulli --param p=0.001 --dtype float32", set()),
        ("bernoulli --arch grayskull", set()),
        ("bernoulli --release 2025-06 --param p=0.5", {"shifted-lanes"}),
        ("dropout --arch grayskull --param p=0.1", set()),
        ("dropout --arch grayskull --param p=1", set()),
        ("dropout(exp(x),p=0.3)", {"shifted-lanes", "repeated-cores"}),
    ],
)
def test_masks(sfpusim, words, causes):
    report = sfpusim.json("rng", *words.split(), *FEWER)
    assert (report["law"], report["out_of_range"], report["passed"]) == ("mask", 0, not causes)
    assert kinds(report) >= causes


@pytest.mark.parametrize(
    ("law", "kind"),
    [("mask(0.52, 2 * x)", "uneven-shares"), ("mask(0.5, x)", "wrong-value"), ("mask(1, 2 * x)", "impossible-outcome")],
)
def test_a_mask_is_held_to_the_law_that_it_declares(sfpusim, tmp_path, law, kind):
    (tmp_path / "my.op").write_text(f"op my(x)\n  random {law}\n  return dropout(x)\n")
    assert kinds(sfpusim.json("rng", "my.op", "--arch", "grayskull", *FEWER)) == {kind}


@pytest.fixture
def judge(sfpusim, tmp_path):
    """Tests samples given as [core, tile, draw, lane]."""

    def run(samples, low, high, *options, dtype="float32"):
        faces = samples.reshape(-1, 2, 32).transpose(0, 2, 1).reshape(-1, 2, 2, 16, 16)
        matrix = faces.transpose(0, 1, 3, 2, 4).reshape(-1, 32)
        np.save(tmp_path / "in.npy", matrix.astype(np.int32 if dtype == "int32" else np.float32))
        given = ["--input", "in.npy", "--dtype", dtype, "--cores", len(samples), f"--low={low}", f"--high={high}"]
        return sfpusim.json("rng", "identity", *given, *options)

    return run


def perfect(seed=0, shape=(8, 16, 32, 32)):
    return np.random.default_rng(seed).random(shape)


def floored(u):
    """To float32, never up to 1."""
    single = np.float32(u)
    return np.where(single > u, np.nextafter(single, np.float32(-np.inf)), single)


def copied(target, source):
    u = perfect()
    u[target] = u[source]
    return u


def with_echo():
    u = perfect()
    u[:, :, 1::2] = np.where(perfect(1)[:, :, 1::2] < 0.1, u[:, :, ::2], u[:, :, 1::2])
    return u


@pytest.mark.parametrize(
    ("samples", "kind", "words"),
    [
        (copied(np.s_[..., 3:, 20], np.s_[..., :-3, 7]), "shifted-lanes", "Lane 20 follows 3 draws behind lane 7"),
        (copied(np.s_[..., 9], np.s_[..., 4]), "repeated-lanes", "Lane 9 follows lane 4"),
        (copied(np.s_[:, 1::2], np.s_[:, ::2]), "repeated-tiles", "tiles 1 apart"),
        (copied(np.s_[6], np.s_[2]), "repeated-cores", "Cores 2 and 6"),
        (copied(np.s_[5, :, 1:], np.s_[1, :, :-1]), "repeated-cores", "at an offset"),
        (with_echo(), "correlated-draws", "draws 1 apart"),
        (np.floor(perfect() * 2**23) / 2**23, "low-bits", "random bits"),
        (perfect() ** 1.05, "uneven-shares", "expected"),
        (perfect() * 1.01, "above-high", "scale"),
        (perfect() - 0.01, "below-low", "scale"),
        (np.where(perfect(1) < 1e-4, np.nan, perfect()), "non-finite", "NaN"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_planted_faults_are_named(judge, samples, kind, words):
    report = judge(floored(samples), 0, 1)
    assert any(cause["kind"] == kind and words in cause["message"] for cause in report["causes"])


@pytest.mark.parametrize(
    ("low", "high", "convert", "causes"),
    [
        (1, 4, truncated, set()),
        (1, 4, nearest_even, {"rounds-onto-high", "rounds-to-nearest"}),
        (-2.5, -1.5, truncated, {"rounds-onto-high", "truncates-toward-zero"}),
        (32.1, 33, truncated, {"rounds-below-low"}),
        (32, 32.9, truncated, {"partial-gap"}),
    ],
)
def test_conversions_to_bfloat16_are_told_apart(judge, low, high, convert, causes):
    samples = convert(floored(low + (high - low) * perfect(shape=(8, 64, 32, 32))))
    assert kinds(judge(samples, low, high, dtype="bfloat16")) == causes


def test_modulo_bias_is_caught(judge):
    assert kinds(judge(5 + np.floor(perfect() * 64) % 19, 5, 24, dtype="int32")) == {"uneven-shares"}


def test_the_p_value_is_that_of_pearsons_statistic(judge):
    samples = np.floor(perfect() * 3)
    expected = samples.size / 3
    statistic = sum((np.sum(samples == value) - expected) ** 2 / expected for value in range(3))
    p_value = named(judge(samples, 0, 3, dtype="int32"), "shares")["p_value"]
    assert p_value == pytest.approx(math.exp(-statistic / 2))


def test_false_alarms_come_no_more_often_than_stated(sfpusim):
    options = ["--dtype", "float32", "--samples", 8192, "--cores", 4, "--false-alarm", 0.3]
    reports = [sfpusim.json("rng", "uniform_exact", *options, "--seed", seed) for seed in range(48)]
    assert 0 < sum(not report["passed"] for report in reports) <= 0.3 * 48
    for name in ("shares", "coarse-shares", "low-bits", "tile-means"):
        assert 12 <= sum(named(report, name)["p_value"] < 0.5 for report in reports) <= 36


def test_the_page_has_both_charts(sfpusim, tmp_path):
    sfpusim("rng", "rand", "--release", "2025-09", *NARROW, *FEWER, "--html", "page.html", status=(1,))
    page = (tmp_path / "page.html").read_text()
    assert page.count("<svg") == 2 and "Lane correlation" in page and "rounds-onto-high" in page


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("exp", "--low and --high"),
        ("uniform_exact --low 32.8 --high 33", "no value"),
        ("identity --low 2 --high 1", "not a finite range"),
        ("dropout --low 0 --high 1", "no --low"),
        ("uniform --low 0 --param low=0", "twice"),
        ("uniform --false-alarm 0", "false-alarm"),
        ("rand --dtype bfloat8_b", "neighbours"),
        ("uniform --samples 64 --shape 64", "not both"),
    ],
)
def test_refusals(sfpusim, words, message):
    assert message in sfpusim.error("rng", *words.split())
