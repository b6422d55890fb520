import os
import subprocess
import sys

import pytest
from support import native_only, run_python

import nd64 as nd
from nd64 import _core
from nd64._runtime import host as _host, progress as _progress


def run_with_a_bad_environment(folder, *arguments):
    env = os.environ | {"ND64_MEMORY_LIMIT": "lots"}
    return subprocess.run([sys.executable, *arguments], cwd=folder, env=env, capture_output=True, text=True)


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


@pytest.mark.parametrize("command", [["-m", "nd64"], ["-X", "utf8", "-u", "-mnd64"], ["bin/nd64"]])
def test_the_command_line_reports_a_bad_environment_in_one_line(tmp_path, command):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "nd64").write_text("from nd64.cli import main; main()")
    done = run_with_a_bad_environment(tmp_path, *command, "config")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "ND64_MEMORY_LIMIT must be" in done.stderr


@pytest.mark.parametrize("command", [["host.py", "results/nd64"], ["-m", "host", "nd64"], ["bin/nd64"]])
def test_another_program_can_catch_a_bad_environment(tmp_path, command):
    (tmp_path / "bin").mkdir()
    for name in "host.py", "bin/nd64":
        (tmp_path / name).write_text("try: import nd64\nexcept ValueError: print('caught')")
    done = run_with_a_bad_environment(tmp_path, *command)
    assert (done.returncode, done.stdout) == (0, "caught\n")


@pytest.mark.parametrize("before", ["", "import threadpoolctl\n"], ids=["nd64-first", "threadpoolctl-first"])
@native_only
def test_threadpoolctl_lists_and_limits_our_threads(before):
    pytest.importorskip("threadpoolctl", "3.2")
    source = """
        import ctypes, os
        from threadpoolctl import threadpool_info, threadpool_limits

        def listed():
            (ours,) = (pool for pool in threadpool_info() if "nd64" in os.path.basename(pool["filepath"]))
            assert (ours["internal_api"], ours["version"]) == ("nd64", nd.__version__)
            assert ctypes.CDLL(ours["filepath"]).scipy_openblas_get_num_threads64_() == 1
            assert ours["num_threads"] == nd.config().threads
            return ours["num_threads"]

        a, running = nd.asarray(np.ones((1000, 1000))), len(os.listdir("/proc/self/task"))
        for user_api in None, "blas":
            with threadpool_limits(1, user_api):
                assert listed() == 1 and (a @ a)[0, 0] == 1000
                with nd.config(threads=2):
                    assert listed() == 2
                assert listed() == 1
            assert listed() == 3
        assert len(os.listdir("/proc/self/task")) == running
        a @ a
        assert len(os.listdir("/proc/self/task")) > running
        with threadpool_limits(1, "openmp"):
            assert listed() == 3
    """
    run_python(source, before=before, env={"ND64_NUM_THREADS": "3"})


def test_threadpoolctl_is_not_required():
    run_python("assert nd.ones(2).sum() == 2", before="import sys; sys.modules['threadpoolctl'] = None\n")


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
            nd.linalg.vector_norm(nd.sin(nd.lazy(nd.broadcast_to(1e9, 2**25))))
            assert ("%|" in capsys.readouterr().err) == progress
            nd.map_blocks(nd.negative, nd.ones(9))
            assert ("map_blocks" in capsys.readouterr().err) == progress
