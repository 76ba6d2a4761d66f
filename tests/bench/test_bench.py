"""The benchmark runs and reports what it measured. Nothing here depends on how fast it is."""

import json
import subprocess

import pytest


@pytest.fixture
def bench(build, tmp_path):
    def run(*args):
        command = [build / "sfpusim-bench", "--rounds", "1", "--seconds", "0", *args]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600, check=False)

    return run


@pytest.mark.parametrize("arch", ["wormhole", "blackhole"])
def test_without_ttsim_there_are_rates_and_no_ratios(bench, arch):
    figures = json.loads(bench("--json", "--arch", arch).stdout)
    assert figures["sfpu_insns_per_tile"] == 24 * 32
    assert len(figures["kernels"]) == 10
    assert all(kernel["elements_per_second"] > 0 for kernel in [figures, *figures["kernels"]])
    assert [figures[key] for key in ("ratio_one_thread", "ratio_all_threads", "outputs_agree")] == [None] * 3


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        (["--ttsim", "missing.so"], "missing.so"),
        (["log(exp(x))"], "SFPU programs"),
        (["--list", "list.jsonl", "--pick", "log"], "no kernel 'log'"),
        (["--threads", "0"], "--threads"),
    ],
)
def test_bad_usage(bench, tmp_path, args, reason):
    (tmp_path / "list.jsonl").write_text("\n")
    done = bench(*args)
    assert (done.returncode, done.stdout) == (2, "")
    assert reason in done.stderr
