"""A whole model with its published weights."""

import re

import pytest

pytestmark = pytest.mark.unsanitized


def test_minilm_agrees_with_pytorch(sfpusim, ttnn_python, root):
    command = ["card", "--arch", "wormhole", "--", ttnn_python, root / "examples/minilm.py"]
    printed = sfpusim(*command, env={"TT_METAL_DISABLE_SFPLOADMACRO": "1"}).stdout
    rows = [[float(each) for each in row] for row in re.findall(r"(\d\.\d{5}) +(\S+) \( *(\S+)\)", printed)]
    cosines, similarities, _ = zip(*rows, strict=True)
    assert min(cosines) > 0.9999
    _, paraphrase, unrelated = similarities
    assert paraphrase > 0.5 > 0.2 > unrelated
    assert "relative error 0.01016" in printed  # As on ttsim, which has no load macros.


def test_one_lofi_matmul_in_the_model_is_found(sfpusim, ttnn_python, root):
    """Of the model's 37, only the last layer's first doubles the error."""
    lines = (root / "examples/minilm.py").read_text().splitlines()
    (place,) = (n for n, line in enumerate(lines) if "fused = ttnn.linear" in line)
    settings = "math_fidelity=ttnn.MathFidelity.LoFi, math_approx_mode=False, fp32_dest_acc_en=True"
    lofi = f"ttnn.WormholeComputeKernelConfig({settings})"
    lines[place] = lines[place].replace("=precise", f"={lofi} if layer.endswith('5') else precise")
    (sfpusim.folder / "planted.py").write_text("\n".join(lines))
    found = sfpusim.json("explain", "planted.py", "--python", ttnn_python, "--no-remedies")
    cause = found["causes"][0]
    assert not found["passed"] and cause["share"] > 0.7
    assert (cause["op"], cause["line"], cause["kind"]) == ("ttnn.linear", place + 1, "fidelity")
    assert cause["index"] == max(n for n, op in enumerate(found["ops"]) if op["line"] == place + 1)
