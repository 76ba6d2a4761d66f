"""The files that commands write, and what a killed one leaves."""

import fcntl
import os
import resource
import signal
import subprocess

import numpy as np
import pytest


@pytest.mark.parametrize(("name", "separator"), [("o.csv", ","), ("o.TSV", "\t"), ("o.txt", " ")])
def test_a_table_is_written_under_a_table_s_name(sfpusim, tmp_path, name, separator):
    values = np.float32([[[0, 1, 2], [0.1, -np.inf, 3e38]], [[4, 5, 6], [7, 8, 1e-30]]])
    np.save(tmp_path / "x.npy", values)
    sfpusim("run", "identity", "--dtype", "float32", "--input", "x.npy", "--output", name)
    np.testing.assert_array_equal(np.loadtxt(tmp_path / name, delimiter=separator), values.reshape(4, 3))
    sfpusim("run", "identity", "--dtype", "float32", "--input", name, "--output", "back.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "back.npy"), values.reshape(4, 3))


def test_integers_are_written_whole(sfpusim, tmp_path):
    sfpusim("run", "identity", "--dtype", "int32", "--input", "values:-7,2000000000", "--output", "o.csv")
    assert (tmp_path / "o.csv").read_text().replace(",", "\n").split() == ["-7", "2000000000"]


@pytest.mark.parametrize("command", [["run", "log"], ["rng", "rand"]])
@pytest.mark.parametrize("name", ["o.pt", "o.npz", "o.json", "o.tensorbin"])
def test_the_name_of_another_format_is_refused(sfpusim, tmp_path, command, name):
    assert "saved as .npy, .csv, .tsv or .txt" in sfpusim.error(*command, "--output", name)
    assert not list(tmp_path.iterdir())


def test_the_next_write_removes_a_killed_run_s_draft_but_not_a_live_one(sfpusim, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    (tmp_path / "o.npy").write_text("old")
    command = [sfpusim.path, "run", "neg", "--shape", "64,64", "--output", "o.npy"]
    killed = subprocess.run(command, cwd=tmp_path, preexec_fn=limit_files, capture_output=True, check=False)
    assert killed.returncode == -signal.SIGXFSZ
    assert (tmp_path / "o.npy").read_text() == "old"
    with open(tmp_path / ".sfpusim-1-1.tmp", "w") as live:
        fcntl.flock(live, fcntl.LOCK_EX)
        sfpusim("run", "neg", "--output", "other.npy")
    assert sorted(os.listdir(tmp_path)) == [".sfpusim-1-1.tmp", "o.npy", "other.npy"]


def test_a_killed_compiler_s_folder_is_removed_after_a_day(sfpusim, tmp_path, toolchain):
    folders = [tmp_path / "sfpusim" / "kernels" / f"sfpusim-scratch-{age}" for age in ("old", "new")]
    for folder in folders:
        folder.mkdir(parents=True)
    os.utime(folders[0], (0, 0))
    sfpusim("doctor", env={"XDG_CACHE_HOME": str(tmp_path), "TT_METAL_HOME": toolchain["tt_metal"]})
    assert [folder.exists() for folder in folders] == [False, True]


def test_trace_record_makes_its_folder(sfpusim, tmp_path):
    sfpusim.error("trace", "record", "no_such_op", "--output", "traces/new/t.json")
    assert not (tmp_path / "traces").exists()
    sfpusim("trace", "record", "neg", "--output", "traces/new/t.json")
    sfpusim("trace", "replay", "traces/new/t.json")
