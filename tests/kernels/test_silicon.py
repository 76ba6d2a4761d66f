"""The newest kernels against values measured on Wormhole and Blackhole cards (tests/data/silicon)."""

import json
from pathlib import Path

import pytest
from device import exact_text, outputs

POINTS = Path(__file__).parent.parent / "data" / "silicon" / "points.jsonl"
ENTRIES = [json.loads(line) for line in POINTS.read_text().splitlines()]


def options(entry):
    return f"--arch {entry['arch']} --dtype {entry['dtype']} --release 2026-09" + " --approx" * entry["approx"]


def label(entry):
    return f"{entry['op']}-{entry['arch']}-{entry['dtype']}" + "-approx" * entry["approx"]


@pytest.mark.parametrize("entry", ENTRIES, ids=label)
def test_worst_points_and_special_values(sfpusim, entry):
    x, card = zip(*[map(float, point) for point in entry["points"]], strict=True)
    assert exact_text(outputs(sfpusim, entry["op"], x, options=options(entry))) == exact_text(card)


@pytest.mark.parametrize("entry", [entry for entry in ENTRIES if "max_ulp" in entry], ids=label)
def test_largest_error_over_every_bfloat16(sfpusim, entry):
    report = sfpusim.json("sweep", entry["op"], *options(entry).split())
    assert report["max_ulp"] == pytest.approx(entry["max_ulp"], rel=2e-3)
