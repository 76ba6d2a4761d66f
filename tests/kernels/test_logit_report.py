"""tt-metal issue 4405: logit on Wormhole and Grayskull cards in December 2023.

The report prints one line of figures, and says which cases failed on which card. The other figures and the hashes come
from a separate host model of the graph.
"""

import hashlib

import numpy as np
import pytest

CASES = {
    1: ("9,5,160,96", 0.64453125, 7340822),
    2: ("12,9,64,384", 0.140625, 12484268),
    3: ("3,11,181,76", 1000, 7340822),
}


def run(sfpusim, case, arch, release="2023-12"):
    shape, eps, seed = CASES[case]
    options = (
        f"--arch {arch} --release {release} --param eps={eps} --input uniform:0:0.99 --shape {shape} --seed {seed}"
    )
    return sfpusim.json("run", "logit", *options.split(), "--output", "out.npy"), np.load(sfpusim.folder / "out.npy")


@pytest.mark.parametrize(
    ("case", "atol", "rtol", "pcc", "sha256"),
    [
        (1, 5.001336, 2.022430, -0.712139467, "518816389295db25ceea02714fee086fafc5f9fd9ddf4a7c66eeb0750b40c207"),
        (2, 2.596141, 1.742924, 0.971146854, "6be1fe747d61a8c42c7f64a32ba493fe49997f98f7f250945db61dddd8ab6ce1"),
    ],
)
def test_wormhole_figures_and_bits(sfpusim, case, atol, rtol, pcc, sha256):
    report, output = run(sfpusim, case, "wormhole")
    assert not report["passed"]
    # These figures come from a golden in float32, where ours is in double.
    assert (report["max_atol"], report["max_rtol"]) == pytest.approx((atol, rtol), abs=5e-6)
    assert report["pcc"] == pytest.approx(pcc, abs=2e-9)
    assert hashlib.sha256(output.astype("<f4").tobytes()).hexdigest() == sha256


@pytest.mark.parametrize(("case", "pcc"), [(1, -0.71225), (2, 0.97115)])
def test_grayskull_has_low_pcc_too(sfpusim, case, pcc):
    report, _ = run(sfpusim, case, "grayskull")
    assert not report["passed"]
    # The host model truncates log's coefficients to fp16, where SFPI rounds them.
    assert report["pcc"] == pytest.approx(pcc, abs=1e-3)


@pytest.mark.parametrize("release", ["2023-12", "2024-03"])
def test_eps_above_one_is_nan_on_grayskull_alone(sfpusim, release):
    report, output = run(sfpusim, 3, "grayskull", release)
    assert report["passed"]
    assert np.isnan(output).all()
    report, output = run(sfpusim, 3, "wormhole", release)
    assert not report["passed"]
    assert np.isposinf(output).all()


@pytest.mark.parametrize(("arch", "tolerance"), [("wormhole", 5e-6), ("blackhole", 5e-6), ("grayskull", 1e-4)])
@pytest.mark.parametrize(("case", "pcc"), [(1, 0.99555), (2, 0.99999)])
def test_the_fix_passes(sfpusim, case, pcc, arch, tolerance):
    report, _ = run(sfpusim, case, arch, "2024-03")
    assert report["passed"]
    assert report["pcc"] == pytest.approx(pcc, abs=tolerance)
