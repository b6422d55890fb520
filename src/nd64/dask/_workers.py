"""Keeping nd64 within the share of a host that Dask gave to a worker.

Left alone, every worker process would take all of the cores and most of the memory.
"""

# mypy: allow-untyped-calls

import os
import weakref
from contextlib import suppress

from distributed import Client, SpecCluster, Worker, WorkerPlugin, default_client, get_worker

from nd64._runtime import host
from nd64._runtime.settings import config

# Dask spills at 70% of a worker's limit and pauses it at 80%. Our arrays, with the blocks kept for reuse,
# must leave room under that for the interpreter and for pages of mapped files.
_SHARE_OF_WORKER_MEMORY = 0.55

_fitted_workers: weakref.WeakSet[Worker] = weakref.WeakSet()
_fitted_clusters: weakref.WeakSet[Client] = weakref.WeakSet()


def _is_in_users_process(worker: Worker) -> bool:
    """Whether a client or cluster was made here, other than the client that a worker opens for its tasks."""
    if worker.nanny:  # which started this process, perhaps as a fork of the user's
        return False
    return bool(SpecCluster._instances) or any("-worker-" not in client.id for client in Client._instances)


def _fit(worker: Worker) -> None:
    # The settings of the user's own process are the user's to choose.
    if worker in _fitted_workers or _is_in_users_process(worker):
        return
    share_of_host = min(1.0, worker.state.nthreads / host.usable_cpus())
    memory = worker.memory_manager.memory_limit or share_of_host * host.total_memory()
    config(
        threads=None if os.environ.get("ND64_NUM_THREADS") else 1,  # Dask runs a task on each of its cores
        memory_limit=None if os.environ.get("ND64_MEMORY_LIMIT") else int(_SHARE_OF_WORKER_MEMORY * memory),
    )
    _fitted_workers.add(worker)


class _FitWorker(WorkerPlugin):
    name = "nd64"
    idempotent = True

    def setup(self, worker: Worker) -> None:
        _fit(worker)


def fit_cluster() -> None:
    """Fit the current client's workers, and those that join later."""
    try:
        client = default_client()
    except ValueError:
        return
    if client not in _fitted_clusters and not client.asynchronous:
        client.register_plugin(_FitWorker())
        _fitted_clusters.add(client)


def current_worker() -> Worker | None:
    """The worker that is running this task, if one is."""
    with suppress(ValueError):
        return get_worker()
    return None


def fit_this_worker() -> None:
    """For tasks that make chunks, since their graph may have been built before there was a client."""
    if worker := current_worker():
        _fit(worker)


def open_shared(path: str, flags: int) -> int:
    """Open a file that the client has seen. If that fails, the error says which worker could not."""
    try:
        return os.open(path, flags)
    except OSError as error:
        if not (worker := current_worker()):
            raise
        reason = f"{error.strerror} on worker {worker.address}; every worker must see this path"
        raise OSError(error.errno, reason, path) from None
