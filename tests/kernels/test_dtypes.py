"""Every pair of dtypes, and what the route into Dst does to a user's kernel."""

import itertools

import numpy as np
import pytest
from device import exact_text, outputs

CHIPS = ["wormhole", "blackhole"]
INTEGERS = ["int32", "uint32", "uint16"]
DTYPES = ["bfloat16", "float32", "bfloat8_b", "bfloat4_b", *INTEGERS]
SMALL = [1, 5, 3, 0, 7]  # Every dtype holds these, even in one block.


def tile_loop(*lines):
    return "\n".join([".rept 32", *lines, "TTINCRWC 0, 2, 0, 0", ".endr", ""])


@pytest.mark.parametrize("arch", CHIPS)
@pytest.mark.parametrize("dest", ["", "--fp32-dest"])
@pytest.mark.parametrize("source", DTYPES)
def test_a_cast_keeps_what_both_dtypes_hold(sfpusim, arch, dest, source):
    for target in DTYPES:
        options = f"--arch {arch} --dtype {source} --output-dtype {target} {dest}"
        assert outputs(sfpusim, "typecast", SMALL, options=options).tolist() == SMALL, target


@pytest.mark.parametrize("dest", ["", "--fp32-dest"])
@pytest.mark.parametrize("source", INTEGERS)
def test_integer_ops_give_any_dtype(sfpusim, dest, source):
    for target in DTYPES:
        options = f"--dtype {source} --output-dtype {target} {dest}"
        assert outputs(sfpusim, "add", [1, 5, 0], [2, 2, 4], options=options).tolist() == [3, 7, 4], target
        assert outputs(sfpusim, "identity", SMALL, options=options).tolist() == SMALL, target


@pytest.mark.parametrize("arch", CHIPS)
@pytest.mark.parametrize("release", ["2024-08", "newest"])
def test_every_uint16_survives_a_32_bit_dst(sfpusim, arch, release):
    x = np.arange(65536)
    for source, target in [*itertools.product(["uint16"], ["float32", "int32"]), ("float32", "uint16")]:
        options = f"--arch {arch} --release {release} --dtype {source} --output-dtype {target}"
        np.testing.assert_array_equal(outputs(sfpusim, "typecast", x, options=options), x)


def test_uint16_addition_wraps_in_a_32_bit_dst(sfpusim):
    assert outputs(sfpusim, "add", [65535, 300], [2, 40000], options="--dtype uint16 --fp32-dest").tolist() == [
        1,
        40300,
    ]


@pytest.mark.parametrize(
    ("op", "dtypes"),
    [("maximum", "float32 int32"), ("where", "float32 uint16 uint16"), ("where", "int32 float32 float32")],
)
def test_an_integer_is_never_read_as_another_dtype(sfpusim, op, dtypes):
    operands = [word for dtype in dtypes.split() for word in ("--dtype", dtype, "--input", "values:1")]
    assert "typecast one of them" in sfpusim.error("run", op, *operands)


def test_the_packer_takes_a_uint16_from_the_high_half(sfpusim):
    def run(mode):
        (sfpusim.folder / "k.s").write_text(tile_loop("SFPLOAD L0, 0, 4, 0", f"SFPSTORE 0, L0, {mode}, 0"))
        options = ["--dtype", "uint16", "--fp32-dest", "--input", "values:1,300,65535", "--golden", "x"]
        return sfpusim.json("run", "k.s", *options)

    assert run(9)["max_atol"] == 0
    assert any("mode 9" in warning for warning in run(4)["warnings"])


@pytest.mark.parametrize("arch", CHIPS)
@pytest.mark.parametrize(
    ("release", "expected"), [("newest", [1, -1, -1]), ("2026-09", [1, -1, -1]), ("2025-06", [1] * 3)]
)
def test_a_users_kernel_sees_negative_zero_and_denormals(sfpusim, arch, release, expected):
    sign_of_x = tile_loop("SFPLOAD L0, 0, 0, 0", "SFPSETSGN L0, L10, 0, 0", "SFPSTORE 0, L0, 0, 0")
    (sfpusim.folder / "k.s").write_text(sign_of_x)
    got = outputs(sfpusim, "k.s", [0.0, -0.0, -1e-39], options=f"--arch {arch} --release {release}")
    assert exact_text(got) == exact_text(expected)
