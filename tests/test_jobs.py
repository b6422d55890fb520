"""The manual's whole jobs, on the benchmark's small inputs."""

from pathlib import Path

import pytest

import nd64 as nd

EXAMPLES = ["project", "regress", "correlate", "similar_tokens", "cluster", "predict", "next_token_scores", "climate"]


@pytest.fixture
def jobs(monkeypatch):
    for name in ("safetensors", "scipy", "xarray", "zarr"):
        pytest.importorskip(name)
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    import jobs

    return jobs


@pytest.mark.filterwarnings("error::nd64.FallbackWarning")
@pytest.mark.parametrize("example", EXAMPLES)
def test_a_job_is_right_in_memory_and_past_the_limit(jobs, example, tmp_path):
    (job,) = (job for job in jobs.JOBS if job.example == example)
    problem, solve = job.write(tmp_path, True), getattr(jobs.job.examples(), example)
    exact = job.exact(*problem.arguments)
    for limit in (nd.config().memory_limit, problem.limit):
        with nd.config(memory_limit=limit):
            assert job.error(solve(*problem.arguments), problem, exact) < 2e-5


def test_no_job_is_left_out(jobs):
    assert [job.example for job in jobs.JOBS] == EXAMPLES
