"""The share of a host that workers take, and jobs far larger than that share."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import dask
import numpy as np
import pytest
from distributed import worker_client
from support import assert_same

import nd64 as nd
import nd64.dask

GIB = 2**30


def settings():
    return nd.config().threads, nd.config().memory_limit


def test_workers_keep_to_their_share(start_cluster):
    early = nd64.dask.from_array(nd.ones(4))
    without_dasks_thread_limit = {"distributed.nanny.pre-spawn-environ.OMP_NUM_THREADS": 64}
    with dask.config.set(without_dasks_thread_limit), start_cluster(1) as cluster, cluster.get_client() as client:
        early.sum().compute()
        ((threads, memory),) = client.run(settings).values()
        assert threads == 1
        assert GIB / 4 < memory < 0.7 * GIB

        nd64.dask.from_array(nd.ones(4))
        cluster.scale(2)
        client.wait_for_workers(2)
        assert list(client.run(settings).values()) == [(threads, memory)] * 2


def test_the_environment_has_the_last_word(start_cluster):
    chosen = {"ND64_NUM_THREADS": "3", "ND64_MEMORY_LIMIT": "1GiB"}
    with start_cluster(1, env=chosen) as cluster, cluster.get_client() as client:
        nd64.dask.from_array(nd.ones(4)).sum().compute()
        assert list(client.run(settings).values()) == [(3, GIB)]


@pytest.mark.parametrize("transport", [{"host": None}, {"protocol": "tcp://"}], ids=["inproc", "tcp"])
def test_workers_in_this_process_leave_its_settings_alone(start_cluster, transport):
    with nd.config(threads=3), start_cluster(1, processes=False, **transport) as cluster, cluster.get_client():
        before = settings()
        assert nd64.dask.from_array(nd.ones(4), 2).sum().compute() == 4
        assert settings() == before


def test_a_worker_without_a_nanny_keeps_to_its_share(start_cluster):
    def sum_in_a_task():
        with worker_client():
            return float(nd64.dask.from_array(nd.ones(4)).sum().compute())

    with start_cluster(0) as cluster, cluster.get_client() as client:
        options = "--no-nanny --no-dashboard --host 127.0.0.1 --dashboard-address 127.0.0.1:0 --memory-limit 1GiB"
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, *options.split()]
        with subprocess.Popen(command) as worker:
            try:
                assert client.submit(sum_in_a_task).result(timeout=120) == 4
                (memory,) = client.run(lambda: nd.config().memory_limit).values()
            finally:
                worker.kill()
    assert GIB / 4 < memory < 0.7 * GIB


@pytest.fixture(scope="module")
def tall_file(tmp_path_factory):
    """8 GiB of small whole numbers that differ along the file, and their exact Gram matrix."""
    path = tmp_path_factory.mktemp("tall") / "x.npy"
    block = np.random.default_rng(0).integers(0, 4, (2**17, 64)).astype("float32")
    count, period, gram = 257, 5, np.zeros((64, 64))
    x = nd.create(path, (count * len(block), 64), "float32")
    assert x.size > 2**31
    for phase in range(period):
        block[:, 0] = phase
        x.reshape(count, *block.shape)[phase::period] = block
        gram += len(range(phase, count, period)) * (block.T.astype("float64") @ block)
    del x
    yield path, gram.astype("float32")
    path.unlink()


@pytest.mark.large
@pytest.mark.parametrize("kill", [False, True], ids=["undisturbed", "worker-killed"])
def test_gram_of_more_than_2_31_elements(start_cluster, tall_file, tmp_path, kill):
    path, expected = tall_file
    with (
        start_cluster(threads_per_worker=1, memory_limit="768MiB") as cluster,
        cluster.get_client() as client,
        ThreadPoolExecutor(1) as background,
    ):
        pids = client.run(os.getpid)
        gram = nd64.dask.syrk(nd64.dask.load(path), transpose=True)
        job = background.submit(nd64.dask.save, tmp_path / "g.npy", gram)
        if kill:
            address, victim = next(iter(cluster.scheduler.workers.items()))
            while len(victim.has_what) < 3 and not job.done():  # so that finished work is lost as well
                time.sleep(0.005)
            assert not job.done()
            os.kill(pids[address], signal.SIGKILL)
        job.result(timeout=600)
        assert len(set(pids.values()) - set(client.run(os.getpid).values())) == kill
    assert_same(nd.load(tmp_path / "g.npy"), expected, eps=1)
