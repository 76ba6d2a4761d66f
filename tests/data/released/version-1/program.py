"""A user's tests, for what no signature shows: the shared options, the results' members and the plugin's fixtures."""

import numpy as np
import pytest
import sfpusim
import ttnn

X = np.linspace(0.125, 0.875, 64, dtype=np.float32)


def test_shared_options():
    chip = dict(arch="blackhole", release="2025-06", cores=2, threads=1)
    formats = dict(dtype="bfloat16", output_dtype="float32", fp32_dest=True, fidelity="hifi4", approx=False, raw=False)
    checks = dict(golden=np.add, pcc=0.9, max_ulp=1e6, tosa=False)
    source = dict(init="", call="", include_dirs=[], defines=[], tt_metal="")
    result = sfpusim.run(
        "add", "uniform:0:1", "values:1", shape=(4, 8), seed=1, after="exp", **chip, **formats, **checks, **source
    )
    assert result and (result.arch, result.output_dtype, result.cores) == ("blackhole", "float32", 2)
    assert result.output.shape == (4, 8) and result.checks[0].passed and result["pcc"] == result.to_dict()["pcc"]
    assert sfpusim.run("mine.op", X, op_text="return log(x)")
    assert sfpusim.run("logit", X, eps=0.25) == sfpusim.run("logit", X, params={"eps": 0.25})
    with pytest.raises(sfpusim.Error):
        sfpusim.run("log", arch="no_such_chip")


def test_each_function(tmp_path):
    card = sfpusim.run("log", X).output
    assert sfpusim.explain("log", X, device_output=card, remedies=False).device_matches
    comparison = sfpusim.compare("log", X, arch=["wormhole", "blackhole"])
    assert len(comparison.rows) == 2 and comparison.csv() and comparison.markdown() and comparison.html()
    assert sfpusim.sweep("log", range=(1, 2)).inputs == 129
    assert sfpusim.verify({"tensors": {"out": {"mode": "EXACT", "data_type": "FP32"}}}, X.astype(float), X)
    assert sfpusim.record_trace("log", X, output=tmp_path / "log.json", budget={"pcc": 0.9})
    replay = sfpusim.replay_traces(tmp_path)
    assert replay and replay.junit()


def test_ttnn_and_the_fixtures(device, device_params, reset_seeds, use_program_cache, silicon_arch_name, sfpusim_trace):
    assert (silicon_arch_name, device.release) == ("blackhole", "2025-06")
    x = ttnn.from_torch(X, ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)
    config = ttnn.WormholeComputeKernelConfig(math_fidelity=ttnn.MathFidelity.HiFi4)
    y = ttnn.multiply(x, x, dtype=ttnn.bfloat16, compute_kernel_config=config, memory_config=ttnn.L1_MEMORY_CONFIG)
    y = ttnn.exp(y + 1, fast_and_approximate_mode=False)
    sfpusim.testing.assert_with_pcc(np.exp(X * X + 1), ttnn.to_torch(y), 0.99)
    assert (x.layout, x.dtype, x.shape) == (ttnn.TILE_LAYOUT, ttnn.bfloat16, [64])
    sfpusim_trace(y, budget={"pcc": 0.99})
