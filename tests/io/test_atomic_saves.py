"""A save replaces a file whole or not at all."""

import errno
import os
import signal

import numpy as np
import pytest
from file_samples import EXTENSIONS, assert_same, only, run_python, sample

import nd64 as nd
from nd64.io._files import output as _output

OLD, NEW = sample("float32", (40, 50)), sample("float32", (40, 60)) + 1


@pytest.fixture(params=["unnamed", "named"])
def either_temporary(request, monkeypatch):
    """Also take the way for file systems that cannot make a file without a name."""
    if request.param == "named":
        monkeypatch.setattr(os, "O_TMPFILE", os.O_DIRECTORY)


@pytest.mark.usefixtures("either_temporary")
@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_failed_save_leaves_only_the_old_file(tmp_path, monkeypatch, extension, failure):
    def fail(output, tensor, byteorder):
        yield memoryview(b"part")
        raise failure

    path = tmp_path / f"x{extension}"
    nd.save(path, OLD)
    monkeypatch.setattr(_output.Output, "encode", fail)
    with pytest.raises(type(failure)) as raised:
        nd.save(path, NEW)
    assert getattr(raised.value, "filename", str(path)) == str(path)
    assert os.listdir(tmp_path) == [path.name]
    assert_same(only(nd.load(path)), OLD)


def test_a_killed_save_leaves_only_the_old_file(tmp_path):
    nd.save(tmp_path / "x.npy", OLD)
    code = """
        import os
        os.fsync = lambda fd: os.kill(os.getpid(), 9)
        nd.save(sys.argv[1], np.ones(9))
    """
    assert run_python(code, tmp_path / "x.npy").returncode == -signal.SIGKILL
    assert os.listdir(tmp_path) == ["x.npy"]
    assert_same(nd.load(tmp_path / "x.npy"), OLD)


@pytest.mark.parametrize(
    ("name", "options"), [("x.onnx", {"external_data": True}), ("x.safetensors.index.json", {"shard_size": 1})]
)
def test_several_files_are_consistent_after_every_step(tmp_path, monkeypatch, name, options):
    path, states = tmp_path / name, []
    nd.save(path, {"a": OLD, "b": OLD}, **options)
    listing = sorted(os.listdir(tmp_path))

    def observing(action):
        def step(*arguments, **keywords):
            action(*arguments, **keywords)
            loaded = nd.load(path)
            states.append(loaded["a"].shape == NEW.shape)
            assert_same(loaded, dict.fromkeys("ab", NEW if states[-1] else OLD))

        return step

    with monkeypatch.context() as patch:
        for action in ("replace", "link", "unlink"):
            patch.setattr(os, action, observing(getattr(os, action)))
        nd.save(path, {"a": NEW, "b": NEW}, **options)
    assert states == sorted(states)
    assert set(states) == {False, True}
    assert sorted(os.listdir(tmp_path)) == listing


def test_companions_are_replaced_without_hard_links(tmp_path, monkeypatch):
    def refuse(*arguments, **keywords):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "O_TMPFILE", os.O_DIRECTORY)
    monkeypatch.setattr(os, "link", refuse)
    for array in (OLD, NEW):
        nd.save(tmp_path / "x.onnx", array, external_data=True)
    assert sorted(os.listdir(tmp_path)) == ["x.onnx", "x.onnx.data"]
    assert_same(nd.load(tmp_path / "x.onnx"), NEW)


@pytest.mark.usefixtures("either_temporary")
def test_permissions_and_links_are_kept(tmp_path):
    target, link, plain = tmp_path / "target.npy", tmp_path / "link.npy", tmp_path / "plain"
    link.symlink_to(target.name)
    nd.save(link, OLD)
    plain.touch()
    assert target.stat().st_mode == plain.stat().st_mode
    target.chmod(0o640)
    nd.save(link, NEW)
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o640
    assert_same(nd.load(target), NEW)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_saving_over_the_file_an_array_maps(tmp_path, extension):
    path = tmp_path / f"x{extension}"
    nd.save(path, OLD)
    mapped = only(nd.load(path, mmap="r"))
    nd.save(path, mapped[::-1])
    assert_same(mapped, OLD)
    assert_same(only(nd.load(path)), OLD[::-1])


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_too_little_disk_is_refused_at_once(tmp_path, extension):
    with pytest.raises(OSError, match=r"1.0 PiB needed, .* free") as raised:
        nd.save(tmp_path / f"x{extension}", np.broadcast_to(np.uint8(1), 2**50))
    assert raised.value.errno == errno.ENOSPC
    assert os.listdir(tmp_path) == []


def test_bad_destinations_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        nd.save(tmp_path / "nowhere/x.npy", OLD)
    with pytest.raises(IsADirectoryError):
        nd.save(tmp_path, OLD)
