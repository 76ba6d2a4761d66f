"""The newest kernels against the bits that ttnn 0.81.1 gives (tests/data/ttnn-ops)."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

DIGESTS = Path(__file__).parent.parent / "data" / "ttnn-ops" / "digests.jsonl"
LINES = [json.loads(line) for line in DIGESTS.read_text().splitlines()]
EDGES = (
    "0 8000 1 8001 7f 80 8080 81 3f00 bf00 3f80 bf80 3f81 4000 c000 7f7f "
    "ff7f 7f80 ff80 7fc0 ffc0 7f81 4049 c049 100 3f9f c400 40e0 4b80 3380 4300 4301"
)


def from_bfloat16(bits):
    return (np.asarray(bits, np.uint32) << 16).view(np.float32)


def make_inputs():
    edges = from_bfloat16([int(word, 16) for word in EDGES.split()])
    random = np.random.default_rng(0)
    patterns = random.integers(0, 2**32, 32768 - 32, dtype=np.uint32).view(np.float32)
    floats = np.concatenate([patterns, edges, random.uniform(-14, 7, 32768).astype(np.float32)])
    integers = floats.view(np.int32).copy()
    integers[:8] = [0, 1, -1, 65535, 65536, -(2**31), 2**31 - 1, 300]
    integers[256:512] %= 70000
    with np.errstate(all="ignore"):
        return {
            "every": from_bfloat16(np.arange(65536)),
            "left": np.repeat(edges, 32),
            "right": np.tile(edges, 32),
            "threes": np.repeat(edges, 32) * 0 + 3,
            "floats": floats,
            "reversed": floats[::-1].copy(),
            "thousands": floats * np.float32(1000),
            "counting": np.arange(65536, dtype=np.int32),
            "signed": integers,
            "unsigned": integers.view(np.uint32),
        }


INPUTS = make_inputs()


def digest(values):
    plain = (
        np.where(np.isnan(values), np.float32("nan"), values) if values.dtype.kind == "f" else values.astype(np.int64)
    )
    return hashlib.sha256(plain.tobytes()).hexdigest()


@pytest.mark.parametrize("line", LINES, ids=lambda line: f"{line['arch']}-{line['name']}")
def test_the_bits_are_ttnns(sfpusim, line):
    arguments = line["arguments"].split()
    for name in line["inputs"]:
        np.save(sfpusim.folder / f"{name}.npy", INPUTS[name])
        arguments += ["--input", f"{name}.npy"]
    report = sfpusim.json("run", *arguments, "--arch", line["arch"], "--release", "2026-12", "--output", "out.npy")
    assert report["judged"] and report["diagnostics"] == []
    assert digest(np.load(sfpusim.folder / "out.npy")) == line["sha256"]
