"""Every conformance vector that is not marked as disputed, through `exec`, under each SIMD target that the host has."""

import json
import lzma
import os
import subprocess
from pathlib import Path

import pytest

FILES = {
    "mad-wormhole": 20900,
    "mad-blackhole": 20900,
    "sfpu-grayskull": 150,
    "sfpu-wormhole": 813,
    "sfpu-blackhole": 969,
    "datapath-wormhole": 1124,
    "datapath-blackhole": 1124,
}
OUTPUTS = {"d", "ieee", "dst_out", "out", "out_exp"}
CPU_FLAGS = {
    "portable": set(),
    "avx2": {"avx2", "fma", "bmi2"},
    "avx512": {"avx512f", "avx512vl", "avx512dq", "avx512bw"},
}


def host_has(target):
    cpuinfo = Path("/proc/cpuinfo")
    return CPU_FLAGS[target] <= set(cpuinfo.read_text().split() if cpuinfo.exists() else ())


@pytest.mark.parametrize("target", CPU_FLAGS)
@pytest.mark.parametrize("name", FILES)
def test_vectors_match_bit_for_bit(sfpusim, data, tmp_path, name, target):
    if not host_has(target):
        pytest.skip(f"this host has no {target}")
    with lzma.open(data / "conformance" / f"{name}.jsonl.xz", "rt") as file:
        expected = [line for line in map(json.loads, file) if "disputed" not in line]
    assert len(expected) == FILES[name]
    questions = ({key: value for key, value in line.items() if key not in OUTPUTS} for line in expected)
    (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in questions))

    answers = sfpusim.json("exec", f"{name}.jsonl", status=(0,), env={"SFPUSIM_SIMD": target})

    wrong = [want.get("name", want) for want, got in zip(expected, answers, strict=True) if want != got]
    assert not wrong, f"{len(wrong)} lines differ, among them {wrong[:20]}"


@pytest.mark.parametrize("target", CPU_FLAGS)
def test_vector_datapath_is_the_scalar_one(build, target):
    if not host_has(target):
        pytest.skip(f"this host has no {target}")
    environment = {**os.environ, "SFPUSIM_SIMD": target}
    done = subprocess.run(
        [build / "tests" / "sim_tests", "[datapath]"], env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout
    assert "All tests passed" in done.stdout
