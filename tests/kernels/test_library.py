"""The element-wise ops against NumPy, where no card or upstream kernel gives their values."""

import math

import numpy as np
import pytest
from device import exact_text, outputs

WIDE_CHIPS = ["wormhole", "blackhole"]
CHIPS = ["grayskull", *WIDE_CHIPS]
COMPARISONS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


def to_bfloat16(values):
    bits = np.asarray(values, dtype=np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)


def draw(seed, low=-10, high=10):
    return np.random.default_rng(seed).uniform(low, high, 4096).astype(np.float32)


@pytest.mark.parametrize("arch", CHIPS)
def test_every_version_passes_on_its_default_input(sfpusim, arch):
    for op in sfpusim.json("list")["ops"]:
        if arch not in op["chips"] or op["name"] == "tiled_prod":  # A step of prod, which truncates a long product.
            continue
        for release in op["releases"]:
            report = sfpusim.json("run", op["name"], "--arch", arch, "--release", release)
            assert report["passed"], (op["name"], release)


@pytest.mark.parametrize("arch", CHIPS)
@pytest.mark.parametrize(
    ("op", "exact", "low", "high", "relative", "absolute"),
    [
        ("recip", np.reciprocal, -1e6, 1e6, 0.012, 0),
        ("log", np.log, 1e-3, 1e3, 0.012, 0.025),
        ("log", np.log, 1e-30, 1e-28, 0.012, 0),
        ("exp", np.exp, -3, 3, 0.06, 0),
        ("exp --approx", np.exp, -30, 30, 0.2, 0),
        ("sqrt", np.sqrt, 0, 1e4, 0.012, 0),
        ("sqrt --approx", np.sqrt, 0, 1e4, 0.07, 0),
        ("rsqrt", lambda x: x**-0.5, 0.01, 1e4, 0.012, 0),
        ("tanh", np.tanh, -4, 4, 0, 0.15),
        ("sigmoid", lambda x: 1 / (1 + np.exp(-x)), -8, 8, 0, 0.025),
        ("sigmoid --approx", lambda x: 1 / (1 + np.exp(-x)), -8, 8, 0, 0.13),
        ("gelu", lambda x: x / (1 + np.exp(-1.702 * x)), -4, 4, 0.01, 0.05),
        ("gelu --approx", lambda x: x / (1 + np.exp(-1.702 * x)), -4, 4, 0.01, 0.07),
    ],
)
def test_the_first_kernels_stay_near_their_function(sfpusim, arch, op, exact, low, high, relative, absolute):
    name, _, mode = op.partition(" ")
    x = to_bfloat16(draw(1, low, high))
    got = outputs(sfpusim, name, x, options=f"--arch {arch} --release 2023-12 {mode}")
    np.testing.assert_allclose(got, exact(x.astype(np.float64)), rtol=relative, atol=absolute)


@pytest.mark.parametrize("arch", WIDE_CHIPS)
@pytest.mark.parametrize(("mode", "relative"), [("", 2.0**-22), ("--approx", 2.0**-9)])
@pytest.mark.parametrize(("op", "power"), [("sqrt", 0.5), ("rsqrt", -0.5)])
def test_todays_roots(sfpusim, arch, mode, relative, op, power):
    x = np.concatenate([np.exp(draw(2, -80, 80)), [0, np.inf]]).astype(np.float32)
    got = outputs(sfpusim, op, x, options=f"--arch {arch} --dtype float32 {mode}")
    with np.errstate(divide="ignore"):
        np.testing.assert_allclose(got, x.astype(np.float64) ** power, rtol=relative)


@pytest.mark.parametrize("arch", WIDE_CHIPS)
@pytest.mark.parametrize(("op", "exact"), [("add", np.add), ("sub", np.subtract), ("mul", np.multiply)])
def test_float32_arithmetic_is_ieee(sfpusim, arch, op, exact):
    x, y = draw(3), draw(4)
    np.testing.assert_array_equal(outputs(sfpusim, op, x, y, options=f"--arch {arch} --dtype float32"), exact(x, y))


@pytest.mark.parametrize("arch", WIDE_CHIPS)
@pytest.mark.parametrize(("op", "exact"), [("mul", np.multiply), ("div", np.divide)])
def test_bfloat16_products_and_quotients_round_to_even(sfpusim, arch, op, exact):
    x, y = to_bfloat16(draw(5)), to_bfloat16(draw(6))
    np.testing.assert_array_equal(outputs(sfpusim, op, x, y, options=f"--arch {arch}"), to_bfloat16(exact(x, y)))


@pytest.mark.parametrize("arch", WIDE_CHIPS)
@pytest.mark.parametrize(("release", "relative"), [("2025-06", 0.443**16 + 2.0**-22), ("newest", 2.0**-23)])
def test_float32_division(sfpusim, arch, release, relative):
    """The older kernel's seed is up to 44.3% off, and each of four Newton steps squares that."""
    x, y = np.append(draw(7), [3, -3, 0, 7]), np.append(draw(8), [0, 0, 0, 7])
    got = outputs(sfpusim, "div", x, y, options=f"--arch {arch} --dtype float32 --release {release}")
    with np.errstate(divide="ignore", invalid="ignore"):
        np.testing.assert_allclose(got, x / y, rtol=relative)


@pytest.mark.parametrize("arch", WIDE_CHIPS)
@pytest.mark.parametrize(
    ("op", "exact"), [("x+y", np.add), ("x-y", np.subtract), ("-x-abs(y)", lambda x, y: -x - abs(y))]
)
def test_int32_arithmetic_wraps(sfpusim, arch, op, exact):
    x, y = np.random.default_rng(9).integers(-(2**31), 2**31, (2, 1024), dtype=np.int32)
    got = outputs(sfpusim, f"({op})", x, y, options=f"--arch {arch} --dtype int32", dtype=np.int32)
    np.testing.assert_array_equal(got, exact(x, y))


@pytest.mark.parametrize("options", ["--arch grayskull", "--arch wormhole", "--dtype float32", "--dtype int32"])
def test_comparisons(sfpusim, options):
    x, y = (grid.ravel() for grid in np.mgrid[-2:3, -2:3])
    for name, exact in COMPARISONS.items():
        np.testing.assert_array_equal(outputs(sfpusim, name, x, y, options=options), exact(x, y), name)
        np.testing.assert_array_equal(outputs(sfpusim, f"{name}z", x, options=options), exact(x, 0), name)


@pytest.mark.parametrize(("release", "for_negative"), [("2023-12", 8), ("newest", 7)])
def test_where_tests_for_positive_and_later_for_not_zero(sfpusim, release, for_negative):
    got = outputs(sfpusim, "where", [1, 0, -1], [7, np.inf, 7], [np.inf, 8, 8], options=f"--release {release}")
    assert got.tolist() == [7, 8, for_negative]


@pytest.mark.parametrize("options", ["--arch grayskull", "--release 2023-12", "--arch blackhole"])
@pytest.mark.parametrize(("low", "high"), [(-2, 3), (-2, None), (None, 3)])
def test_clamp(sfpusim, options, low, high):
    x = to_bfloat16(draw(10))
    options += "".join(f" --param {name}={bound}" for name, bound in [("min", low), ("max", high)] if bound)
    np.testing.assert_array_equal(outputs(sfpusim, "clamp", x, options=options), np.clip(x, low, high))


@pytest.mark.parametrize("arch", WIDE_CHIPS)
@pytest.mark.parametrize(
    ("source", "target", "values", "expected"),
    [
        ("float32", "int32", [2.9, -2.9, 0.5, 1e10, -1e10], [2, -2, 0, 2**31 - 1, -(2**31)]),
        ("bfloat16", "uint32", [2.5, -1, 2**31, 1e10], [2, 0, 2**31, 2**32 - 1]),
        ("bfloat16", "uint16", [2.5, -1, 1e6], [3, 0, 65535]),
        ("int32", "float32", [-7, 2**24 + 1], [-7, 2**24]),
        ("int32", "bfloat16", [-257, 1000], [-258, 1000]),
        ("uint32", "float32", [7, 2**31 + 256], [7, 2**31 + 256]),
        ("uint16", "bfloat16", [7, 65535], [7, 65536]),
        ("float32", "bfloat16", [128.5, 129.5, -128.6], [128, 130, -129]),
        ("bfloat16", "float32", [1.5], [1.5]),
    ],
)
def test_typecast(sfpusim, arch, source, target, values, expected):
    options = f"--arch {arch} --dtype {source} --output-dtype {target}"
    assert outputs(sfpusim, "typecast", values, options=options, dtype=np.float64).tolist() == expected


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
@pytest.mark.parametrize("release", ["2024-12", "newest"])
def test_later_logits_clamp_on_both_sides(sfpusim, release, dtype):
    got = outputs(
        sfpusim, "logit", [-5, 0.125, 0.875, 5], options=f"--param eps=0.25 --release {release} --dtype {dtype}"
    )
    assert got == pytest.approx(np.log(3) * np.array([-1, -1, 1, 1]), abs=0.02)


def test_todays_logit_sorts_bounds_that_cross(sfpusim):
    x = [0.1, 0.4, 0.6, 0.9]
    crossed, sorted_ = (outputs(sfpusim, "logit", x, options=f"--param eps={eps}") for eps in (0.75, 0.25))
    assert exact_text(crossed) == exact_text(sorted_)


def test_a_float_kernel_refuses_integers(sfpusim):
    assert "needs a float dtype" in sfpusim.error("run", "log", "--dtype", "int32", "--input", "randint:1:9")


def test_a_kernel_that_ttnn_has_replaced_says_so(sfpusim):
    assert "--release ttnn" in sfpusim("run", "gelu", "--release", "2026-09").stdout
    assert "--release ttnn" not in sfpusim("run", "div", "--dtype", "float32").stdout
    assert "--release ttnn" not in sfpusim("run", "gelu").stdout
    assert "had replaced it" not in sfpusim("run", "gelu", "--release", "2025-06").stdout


@pytest.mark.parametrize("arch", ["wormhole", "blackhole"])
def test_uint16_addition_wraps(sfpusim, arch):
    x, y = np.random.default_rng(4).integers(0, 2**16, (2, 1024), dtype=np.uint16)
    got = outputs(sfpusim, "add", x, y, options=f"--arch {arch} --dtype uint16", dtype=np.uint16)
    assert got.tolist() == (x + y).tolist()


@pytest.mark.parametrize(
    ("op", "x", "then", "now"),
    [
        ("square", 1.5078125, 2.265625, 2.28125),
        ("recip", 1.34375, 0.7421875, 0.74609375),
        ("gelu", 2.09375, 2.046875, 2.0625),
        ("log", -0.0, np.inf, -np.inf),
        ("gtz", np.nan, 1, 0),
    ],
)
def test_a_named_release_keeps_its_kernel(sfpusim, op, x, then, now):
    assert outputs(sfpusim, op, [x], options="--release 2026-09").tolist() == [then]
    assert outputs(sfpusim, op, [x]).tolist() == [now]


@pytest.mark.parametrize("arch", WIDE_CHIPS)
def test_int32_comparisons_do_not_overflow(sfpusim, arch):
    edges = [-(2**31), 1 - 2**31, -1, 0, 1, 2**30, 2**31 - 1]
    x, y = (grid.ravel() for grid in np.meshgrid(edges, edges))
    for name, exact in COMPARISONS.items():
        got = outputs(sfpusim, name, x, y, options=f"--arch {arch} --dtype int32", dtype=np.int32)
        np.testing.assert_array_equal(got, exact(x, y), name)


@pytest.mark.parametrize("arch", WIDE_CHIPS)
def test_float_comparisons_are_ieees(sfpusim, arch):
    edges = [-np.inf, -3e38, -1, -2e-38, -0.0, 0, 1.5e-38, 2e-38, 1, 3e38, np.inf, np.nan, -np.nan]
    x, y = (grid.ravel() for grid in np.meshgrid(edges, edges))
    for name, exact in COMPARISONS.items():
        options = f"--arch {arch} --dtype float32"
        np.testing.assert_array_equal(outputs(sfpusim, name, x, y, options=options), exact(x, y), name)
        np.testing.assert_array_equal(outputs(sfpusim, f"{name}z", x, options=options), exact(x, 0), name)


@pytest.mark.parametrize("arch", WIDE_CHIPS)
def test_todays_approximate_tanh_and_float32_gelu(sfpusim, arch):
    x = to_bfloat16(draw(11, -6, 6))
    np.testing.assert_allclose(outputs(sfpusim, "tanh", x, options=f"--arch {arch} --approx"), np.tanh(x), atol=0.025)
    gelu = [value * math.erfc(-value / math.sqrt(2)) / 2 for value in x.tolist()]
    np.testing.assert_allclose(outputs(sfpusim, "gelu", x, options=f"--arch {arch} --dtype float32"), gelu, atol=2e-6)
