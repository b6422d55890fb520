import os
import subprocess
import sys

import pytest
from support import run_python

import nd64 as nd
from nd64 import _core, _host, _progress


def test_settings_last_for_a_block():
    before = repr(nd.config())
    with nd.config(threads=5, memory_limit="1.5GiB") as settings:
        assert (settings.threads, _core.threads(), _core.memory_limit()) == (5, 5, 3 << 29)
        assert nd.config(memory_limit="2 MB").memory_limit == 2_000_000
    assert repr(nd.config()) == before


@pytest.mark.parametrize(
    "options", [{"threads": 0}, {"memory_limit": "lots"}, {"memory_limit": -1}, {"threads": 2, "memory_limit": ""}]
)
def test_bad_settings_change_nothing(options):
    before = repr(nd.config())
    with pytest.raises(ValueError, match=list(options)[-1]):
        nd.config(**options)
    assert repr(nd.config()) == before


def test_the_environment():
    env = {"ND64_NUM_THREADS": "7", "ND64_MEMORY_LIMIT": "512MiB", "ND64_SPILL_DIR": "off", "ND64_ISA": "baseline"}
    shown = " ".join(run_python("nd.show_config()", env=env).stdout.split())
    for part in ("threads 7", "limit 512.0 MiB", "folder off", "ISA baseline", "USE64BITINT", "scipy_cblas_ssyrk64_"):
        assert part in shown
    assert (
        run_python("print(nd.config().threads)", env={"OMP_NUM_THREADS": "1", "ND64_NUM_THREADS": ""}).stdout == "1\n"
    )
    assert "ND64_ISA is 'mmx'" in run_python("", env={"ND64_ISA": "mmx"}, check=False).stderr


def test_the_command_line_reports_a_bad_environment_in_one_line():
    env = os.environ | {"ND64_MEMORY_LIMIT": "lots"}
    done = subprocess.run([sys.executable, "-m", "nd64", "config"], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "ND64_MEMORY_LIMIT must be" in done.stderr


@pytest.mark.parametrize(
    "files",
    [
        {"/proc/self/cgroup": "0::/a/b", "/sys/fs/cgroup/a/memory.max": "4096", "/sys/fs/cgroup/a/b/memory.max": "max",
         "/sys/fs/cgroup/a/b/cpu.max": "150000 100000"},
        {"/proc/self/cgroup": "2:memory:/a\n1:cpu,cpuacct:/", "/sys/fs/cgroup/memory/a/memory.limit_in_bytes": "4096",
         "/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "150000",
         "/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000"},
    ],
)  # fmt: skip
def test_control_groups_limit_the_defaults(files, monkeypatch):
    monkeypatch.setattr(_host, "_read", lambda path: files.get(os.path.normpath(path), ""))
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(64))
    assert (_host.total_memory(), _host.usable_cpus()) == (4096, 2)


def test_progress_is_shown_only_on_request(monkeypatch, capsys):
    pytest.importorskip("tqdm")
    monkeypatch.setattr(_progress, "DELAY_SECONDS", 0)
    for progress in (False, True):
        with nd.config(progress=progress):
            nd.prod(nd.broadcast_to(1.0, 2**28))
            assert ("%|" in capsys.readouterr().err) == progress
            nd.map_blocks(nd.negative, nd.ones(9))
            assert ("map_blocks" in capsys.readouterr().err) == progress
