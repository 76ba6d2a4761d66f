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
