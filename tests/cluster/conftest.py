import contextlib
import importlib.util
import os
from unittest import mock

import pytest

collect_ignore_glob = [] if importlib.util.find_spec("distributed") else ["test_*.py"]


@contextlib.contextmanager
def _start_cluster(n_workers=2, threads_per_worker=2, memory_limit="1GiB", host="127.0.0.1", **options):
    from distributed import LocalCluster

    # Starting workers sets OMP_NUM_THREADS and others in this process too.
    with (
        mock.patch.dict(os.environ),
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=threads_per_worker,
            memory_limit=memory_limit,
            host=host,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            **options,
        ) as started,
    ):
        yield started


@pytest.fixture
def start_cluster():
    """Starts a scheduler and worker processes of a test's own, in a `with` block."""
    return _start_cluster


@pytest.fixture(scope="module")
def cluster():
    with _start_cluster() as started:
        yield started


@pytest.fixture
def client(cluster):
    with cluster.get_client() as connected:
        yield connected
