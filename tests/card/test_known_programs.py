"""The programs of tests/data/ttnn: what they print on ttsim, and their causes, which are model-labelled."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.unsanitized

HERE = Path(__file__).resolve().parent
DATA = HERE.parent / "data/ttnn"
OUTPUTS = json.loads((DATA / "outputs.json").read_text())
PLANTED = json.loads((DATA / "planted/expected.json").read_text())["cases"]

# Each remedy compiles a kernel, so only these, with a remedy of each sort, get theirs.
REMEDIES = {"01": "math_fidelity=HiFi", "02": "dtype=ttnn.bfloat16", "08": "numeric_stable=True", "09": "as float32"}
# The causes in the programs' headers. 34 and 36 cancel what an earlier op has rounded.
FIELD = {
    "26": ("softmax", "accumulation"),
    "27": ("matmul", "fidelity"),
    "29": ("matmul", "fpu-rounding"),
    "30": ("matmul", "unpack-narrowing"),
    "32": ("rms_norm", "accumulation"),
    "34": ("mean", "pack-rounding"),
    "36": ("matmul", "(fidelity|accumulation)"),
    "41": ("softplus", "range"),
    "42": ("silu", "range"),
    "43": ("typecast", "pack-rounding"),
}


def figures(line):
    """The last digits of PyTorch's sums follow its number of threads."""
    return re.sub(r"\d\.\d{12,}", lambda number: f"{float(number[0]):.10f}", line)


@pytest.fixture(scope="module", params=["wormhole", "blackhole"])
def explained(request, build, ttnn_python, tmp_path_factory):
    """The chip, and each program's document by its number."""
    chip, folder = request.param, tmp_path_factory.mktemp("explained")
    remedied = REMEDIES if chip == "wormhole" else ()
    words = ["+" * (Path(name).name[:2] in remedied) + str(DATA / name) for name in OUTPUTS]
    command = [build / "sfpusim", "card", "--arch", chip, "--", ttnn_python, HERE / "explain_many.py", folder, *words]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(build / "python")}, cwd=folder, check=True)
    return chip, {path.name[:2]: json.loads(path.read_text()) for path in folder.glob("*.json")}


def test_the_programs(explained, subtests):
    """One test, so that parallel workers do not each run every program."""
    chip, documents = explained
    for name, printed in OUTPUTS.items():
        with subtests.test(name):
            document = documents[Path(name).name[:2]]
            assert figures(document["printed"].strip().rpartition("\n")[2]) == figures(printed[chip])
            shares = [cause["share"] for cause in document["causes"]]
            assert not shares or (sum(shares) == pytest.approx(1) and min(shares) >= 0)

    for case in PLANTED:
        with subtests.test(case["cause"]):
            check_planted(case, chip, documents[case["script"][:2]])

    for number, (op, kind) in FIELD.items():
        with subtests.test(f"field {number}"):
            cause = documents[number]["causes"][0]
            assert cause["op"] == f"ttnn.{op}" and re.fullmatch(kind, cause["kind"])
    assert "flushed" in documents["42"]["causes"][0]["message"]
    assert "ckernel_sfpu_recip.h" in documents["42"]["causes"][0]["kernel_source"]
    assert "13% too small" in " ".join(documents["26"]["notes"])
    assert documents["39"]["passed"] and documents["39"]["cheapest_remedy"] is None


def check_planted(case, chip, document):
    number = case["script"][:2]
    errata = [(each["op"], each["op_line"]) for each in document["diagnostics"] if each["kind"] == "erratum"]
    if case["figures"][chip].get("passes"):
        assert document["passed"] and not errata
        return
    cause = document["causes"][0]
    assert (document["passed"], document["golden"]) == (False, "reference")
    assert (cause["op"], cause["line"]) == (case["op"], case["line"])
    assert cause["share"] > 0.9
    assert cause["kind"] == case["kind"]
    if case["op"] != "ttnn.from_torch" and case["kind"] != "formula":
        assert re.match(r"[\w.]+:\d+", cause["kernel_source"])
    if case["kind"] == "erratum":
        assert errata == [(case["op"], case["line"])]
        assert "1 of 2,048 elements is wild. At [10, 45]" in " ".join(document["notes"])
    if chip == "wormhole" and number in REMEDIES:
        assert REMEDIES[number] in document["cheapest_remedy"]
