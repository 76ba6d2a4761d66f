import hashlib
import math

import numpy as np
import pytest
import sfpusim
from sfpusim import ttnn
from sfpusim.testing import assert_with_pcc, assert_with_ulp

X = np.random.default_rng(0).uniform(0.05, 0.95, (40, 50)).astype(np.float32)
DECEMBER = ttnn.open_device(arch="wormhole", release="2023-12")


def upload(values=X, dtype=ttnn.bfloat16, device=DECEMBER, **keywords):
    return ttnn.from_torch(values, dtype, layout=ttnn.TILE_LAYOUT, device=device, **keywords)


def december_logit(x, eps):
    def filled(value):
        return x * 0 + value

    def odds(v):
        return ttnn.multiply(v, ttnn.reciprocal(ttnn.neg(v) + 1))

    e, one = filled(eps), filled(1)
    r = ttnn.log(ttnn.where(ttnn.lt(x, e), odds(e), odds(x)))
    r = ttnn.where(ttnn.eq(x, one), one * math.inf, r)
    return ttnn.where(ttnn.eq(e, one), one * math.inf, ttnn.where(ttnn.gt(e, one), one * math.nan, r))


def test_the_december_logit_written_by_hand_has_the_builtin_bits(logit_case):
    drawn = sfpusim.run(
        "identity", "uniform:0:0.99", dtype="float32", shape=logit_case["shape"], seed=logit_case["seed"]
    )
    bits = december_logit(upload(drawn.output), logit_case["eps"]).values().tobytes()
    assert bits == sfpusim.run("logit", "uniform:0:0.99", **logit_case).output.tobytes()
    assert hashlib.sha256(bits).hexdigest() == "518816389295db25ceea02714fee086fafc5f9fd9ddf4a7c66eeb0750b40c207"


def test_a_failed_assertion_is_the_explanation():
    golden = np.log(np.clip(X, 0.3, 0.7) / (1 - np.clip(X, 0.3, 0.7)))
    result = ttnn.to_torch(december_logit(upload(), 0.3))
    for arguments in ((golden, result), (result, golden), (golden.ravel(), result.reshape(-1))):
        with pytest.raises(AssertionError, match=r"(?s)below 0.99.*formula"):
            assert_with_pcc(*arguments, 0.99)
    assert assert_with_pcc(golden, result, 0.5)[0]
    with pytest.raises(AssertionError, match="shape"):
        assert_with_pcc(golden[1:], result)
    with pytest.raises(AssertionError, match="no graph to explain"):
        assert_with_pcc(X, -X)


def test_a_constant_does_not_pass_by_default():
    assert_with_pcc(np.full(4, 0.1), ttnn.to_torch(upload(np.full(4, 0.1))))
    with pytest.raises(AssertionError, match="constant"):
        assert_with_pcc(np.full(4, 0.2), ttnn.to_torch(upload(np.full(4, 0.1))))


def test_assert_with_ulp():
    x = upload()
    exact = np.log(x.values().astype(float))
    assert_with_ulp(exact, ttnn.log(x.to(ttnn.open_device(release="2026-09"))), ulp_threshold=1)
    with pytest.raises(AssertionError, match=r"(?s)above 1\b.*approximation"):
        assert_with_ulp(exact, ttnn.to_torch(ttnn.log(x)), 1)
    infinite = upload(np.float32([1, np.inf]))
    assert_with_ulp(np.float32([1, np.inf]), infinite, allow_nonfinite=True)
    with pytest.raises(AssertionError, match="allow_nonfinite"):
        assert_with_ulp(np.float32([1, np.inf]), infinite)
    with pytest.raises(AssertionError, match="one side only"):
        assert_with_ulp(np.float32([1, np.nan]), infinite, allow_nonfinite=True)


def test_what_to_torch_returns_remembers_its_graph():
    result = ttnn.to_torch(ttnn.log(1 - upload()))
    for _ in range(10):
        ttnn.to_torch(upload())
    assert sfpusim.explain(result).pcc == sfpusim.run("log(1 - x)", X, release="2023-12").pcc


def test_the_compute_config_reaches_the_multiply():
    """tt-metal issue 12923: 1.3125 x 7.96875 on a Wormhole card."""
    a, b = upload([1.3125]), upload([7.96875])
    config = ttnn.WormholeComputeKernelConfig(math_fidelity=ttnn.MathFidelity.HiFi2)
    assert ttnn.mul(a, b, compute_kernel_config=config).values()[0] == 10.4375
    assert ttnn.mul(input_tensor_a=a, input_tensor_b=b, memory_config=ttnn.L1_MEMORY_CONFIG).values()[0] == 10.5


def test_a_config_has_ttnns_defaults_and_an_op_follows_only_what_was_set():
    config = ttnn.WormholeComputeKernelConfig()
    assert (config.math_fidelity, config.math_approx_mode) == (ttnn.MathFidelity.Invalid, True)
    x = upload()
    assert np.array_equal(ttnn.exp(x, compute_kernel_config=config).values(), ttnn.exp(x).values())
    config.math_approx_mode = True
    fast = ttnn.exp(x, fast_and_approximate_mode=True).values()
    assert np.array_equal(ttnn.exp(x, compute_kernel_config=config).values(), fast)
    assert not np.array_equal(fast, ttnn.exp(x).values())


def test_signatures():
    device = ttnn.open_device()
    x = upload([[1.0, 2.0], [3.0, 4.0]], device=device)
    assert ttnn.typecast(x, ttnn.float32).dtype == ttnn.add(x, x, dtype=ttnn.float32).dtype == ttnn.float32
    assert ttnn.prod(x, 0, keepdim=True).values().tolist() == [[3, 8]]
    assert ttnn.prod(x).shape == []
    assert ttnn.clamp(x, 2, max=3).values().tolist() == [[2, 2], [3, 3]]
    assert (8 / x[:1] - np.float32(1)).values().tolist() == [[7, 3]]
    earlier = x.to(DECEMBER)
    assert ttnn.sub(earlier, earlier, alpha=2).values().tolist() == [[-1, -2], [-3, -4]]
    target = ttnn.zeros_like(x)
    before = target + 1
    ttnn.neg(x, output_tensor=target)
    assert (ttnn.add_(target, 1).values().tolist(), before.values().tolist()) == ([[0, -1], [-2, -3]], [[1, 1], [1, 1]])
    assert ttnn.get_golden_function(ttnn.logit)(X, eps=0.25) == pytest.approx(
        -np.log(1 / X.clip(0.25, 0.75) - 1), abs=1e-6
    )


def test_the_logit_golden_is_that_of_the_release():
    def golden(release):
        return ttnn.get_golden_function(ttnn.logit)(np.float64([0.5]), eps=2, device=ttnn.open_device(release=release))[
            0
        ]

    assert math.isnan(golden("2023-12"))
    assert (golden("2025-06"), golden("2026-09")) == (7.004e19, 0)


def test_many_operands_and_long_chains():
    total = sum(upload([float(i)]) for i in range(6))
    for _ in range(1100):
        total = ttnn.identity(total)
    assert total.values().tolist() == [15]


def test_the_pad_value_shares_a_block_exponent():
    def reciprocal(**pad):
        return ttnn.reciprocal(upload([[2.0, 4.0]], ttnn.bfloat8_b, **pad)).values().tolist()

    assert reciprocal() == [[0, 0]]
    assert reciprocal(pad_value=1.0) == [[0.5, 0.25]]


def test_random_ops():
    device = ttnn.open_device()
    values = ttnn.rand((64, 64), device, ttnn.float32, low=3, high=7, seed=1).values()
    assert 3 <= values.min() < 3.1 and 6.9 < values.max() < 7
    kept = ttnn.dropout(ttnn.ones((64, 64), device=device), probability=0.5, scale=2, seed=1).values()
    assert set(np.unique(kept)) == {0, 2}
    assert set(np.unique(ttnn.bernoulli(upload(device=device), 1).values())) == {0, 1}


def test_what_is_missing_is_named():
    with pytest.raises(sfpusim.UnsupportedError, match="ttnn.matmul"):
        ttnn.matmul(upload(), upload())
    assert not hasattr(ttnn, "matmul")
    with pytest.raises(sfpusim.UnsupportedError, match="ttnn.uint8"):
        upload(dtype=ttnn.uint8)
    with pytest.warns(ttnn.StandInWarning, match="cos"):
        ttnn.cos(upload())
    with pytest.raises(sfpusim.InputError, match="do not broadcast"):
        upload() + upload(X.T)
    with pytest.raises(TypeError, match="from_torch"):
        ttnn.log(X)


def test_torch_dtypes_round_trip(torch, tmp_path):
    for x in (torch.from_numpy(X), torch.from_numpy(X).bfloat16(), torch.arange(-5, 5, dtype=torch.int32)):
        back = ttnn.to_torch(ttnn.from_torch(x))
        assert (type(back), back.dtype, torch.equal(back, x)) == (torch.Tensor, x.dtype, True)
    torch.save(back, tmp_path / "back.pt")
    assert torch.equal(torch.load(tmp_path / "back.pt", weights_only=True), x)


def test_what_ttnn_0_81_does():
    """The expected values are ttnn 0.81.1's, on ttsim."""
    device = ttnn.open_device()

    def tile(value):
        return upload(np.full((32, 32), value, np.float32), device=device)

    def corner(tensor):
        return tensor.values()[-1, -1]

    assert corner(ttnn.add(tile(1.2421875), tile(-512))) == -512
    assert corner(ttnn.add(tile(1.2421875), tile(-512), fast_and_approximate_mode=False)) == -510
    assert corner(ttnn.sigmoid(tile(1), mode=ttnn.SigmoidMode.Accurate, vector_mode=4)) == 0.73046875
    assert corner(ttnn.where(predicate=tile(1), true_value=tile(2), false_value=tile(3))) == 2
    assert ttnn.bernoulli(tile(0.5), 7).dtype == ttnn.float32
    assert ttnn.from_torch(X, ttnn.bfloat8_b).layout == ttnn.TILE_LAYOUT
    for op, operands, keyword in [
        (ttnn.add, 2, {"alpha": 2}),
        (ttnn.sigmoid, 1, {"vector_mode": 2}),
        (ttnn.div, 2, {"rounding_mode": "floor"}),
    ]:
        with pytest.raises(sfpusim.UnsupportedError, match=next(iter(keyword))):
            op(*[tile(1)] * operands, **keyword)


def test_the_assertions_count_as_ttnns_do():
    with pytest.raises(AssertionError, match="above 10"):
        assert_with_ulp(np.float32([1e-39]), np.float32([0]), 10)
    assert_with_ulp(np.float32([1.999]), upload([1.984375]), 1)
    assert_with_pcc(upload([1, 1.0078125, 1.015625]), np.float32([1.003, 1.005, 1.019]), 0.99)
    assert_with_pcc(upload([1.0, 1.0]), np.float32([1.01, 1.01]), 0.99)


def test_an_assertion_on_a_stand_in_skips():
    with pytest.warns(ttnn.StandInWarning):
        result = ttnn.to_torch(ttnn.neg(ttnn.cos(upload()).reshape(-1)))
    for check in (assert_with_pcc, assert_with_ulp, lambda *_: bool(sfpusim.run("cos", X))):
        with pytest.raises(pytest.skip.Exception, match="no kernel for cos"):
            check(-np.cos(X).ravel(), result)


def test_a_board_has_its_grid():
    assert ttnn.open_device(arch="n300").core_grid == (8, 7)
    assert sfpusim.run(upload(device=ttnn.open_device(arch="p150")) + 1).cores == 110
