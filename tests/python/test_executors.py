"""A sweep that is spread over workers gives the result of one process."""

import os
import signal
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest
import sfpusim

SWEEP = {"dtype": "float32", "range": (0.5, 4)}


@pytest.fixture(scope="module")
def whole():
    return sfpusim.sweep("log", **SWEEP)


def test_threads(whole):
    assert whole.inputs == 3 * 2**23 + 1
    with ThreadPoolExecutor(2) as pool:
        assert sfpusim.sweep("log", executor=pool, shards=7, **SWEEP) == whole


class WithoutFiles:
    """Takes the kernel's source away before any worker starts."""

    def __init__(self, pool, path):
        self.pool, self.path = pool, path

    def submit(self, *arguments):
        self.path.unlink(missing_ok=True)
        return self.pool.submit(*arguments)


def test_workers_need_no_files_and_no_compiler(tmp_path):
    kernel = tmp_path / "halve.h"
    kernel.write_text(
        '#include "sfpi.h"\ninline void halve() {\n'
        "  for (int i = 0; i < 8; i++) { sfpi::dst_reg[0] = sfpi::dst_reg[0] * 0.5f; sfpi::dst_reg++; }\n}\n"
    )
    options = {"call": "halve()", "golden": "x / 2"}
    try:
        expected = sfpusim.sweep(kernel, **options)
    except sfpusim.Error as error:
        if "make toolchain" not in str(error):
            raise
        pytest.skip("there is no SFPI compiler")
    with ProcessPoolExecutor(1, get_context("spawn"), os.putenv, ("TT_METAL_HOME", str(tmp_path))) as pool:
        assert sfpusim.sweep(kernel, executor=WithoutFiles(pool, kernel), shards=3, **options) == expected


def test_a_dask_cluster_that_loses_a_worker(whole):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        victim, pid = next(iter(client.run(os.getpid).items()))

        def dying(task, *arguments):
            if os.getpid() == pid:
                os.kill(pid, signal.SIGKILL)
            time.sleep(0.02)  # Leaves time for both workers to be given shards.
            return task(*arguments)

        class Executor:
            inner = client.get_executor()

            def submit(self, *arguments):
                return self.inner.submit(dying, *arguments)

        assert sfpusim.sweep("log", executor=Executor(), shards=16, **SWEEP) == whole
        assert victim not in client.scheduler_info()["workers"]
        assert sfpusim.sweep("log", executor=client, shards=3, **SWEEP) == whole
