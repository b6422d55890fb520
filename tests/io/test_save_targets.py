"""Saving where permissions, descriptors and file systems matter."""

import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from file_samples import assert_same, only, sample

import nd64 as nd

ARRAY = sample("float32", (40, 50))
ACL = "system.posix_acl_access"
NOBODY = 65534
SAVES = [("x.npy", {}), ("x.npy.gz", {}), ("x.index.json", {"shard_size": 1}), ("x.onnx", {"external_data": True})]


def set_acl(path, attribute=ACL):
    """Reading and writing for the owner and one other user alone."""
    entries = [(1, 6, -1), (2, 6, NOBODY), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    try:
        os.setxattr(path, attribute, struct.pack("<I", 2) + b"".join(struct.pack("<2Hi", *entry) for entry in entries))
    except OSError as error:
        pytest.skip(f"needs ACLs: {error}")


def permissions(file):
    status = os.stat(file)
    return status.st_uid, status.st_gid, status.st_mode, os.getxattr(file, ACL) if ACL in os.listxattr(file) else None


@pytest.mark.parametrize("restrict", ["mode", "acl", "owner"])
@pytest.mark.parametrize(("name", "options"), SAVES)
def test_every_file_has_the_old_permissions_before_it_has_values(tmp_path, monkeypatch, name, options, restrict):
    def save(count):
        nd.save(path, ARRAY if ".npy" in name else [ARRAY] * count, **options)

    def check_then_write(output, data):
        assert permissions(output._file.fileno()) == expected
        write(output, data)

    path, write = tmp_path / name, nd.io._files.output.Output.write
    save(2)
    path.chmod(0o640)
    if restrict == "acl":
        set_acl(path)
        for file in tmp_path.iterdir():
            set_acl(file)
    elif restrict == "owner":
        if os.geteuid():
            pytest.skip("needs root")
        os.chown(path, NOBODY, NOBODY)
    expected = permissions(path)
    monkeypatch.setattr(nd.io._files.output.Output, "write", check_then_write)
    for count in (2, 3):
        save(count)
        assert {permissions(file) for file in tmp_path.iterdir()} == {expected}


def test_private_shards_stay_private(tmp_path):
    nd.save(tmp_path / "x.index.json", [ARRAY] * 2)
    (tmp_path / "x.index.json").chmod(0o644)
    (tmp_path / "x-00001-of-00001.safetensors").chmod(0o600)
    nd.save(tmp_path / "x.index.json", [ARRAY] * 2, shard_size=1)
    assert [file.stat().st_mode & 0o777 for file in sorted(tmp_path.iterdir())] == [0o600, 0o600, 0o644]


def test_a_folders_default_acl_does_not_widen_an_old_file(tmp_path):
    nd.save(tmp_path / "x.npy", ARRAY)
    before = permissions(tmp_path / "x.npy")
    set_acl(tmp_path, "system.posix_acl_default")
    nd.save(tmp_path / "x.npy", ARRAY)
    assert permissions(tmp_path / "x.npy") == before


@pytest.mark.parametrize("format", ["npy", "npz", "mxnet", "safetensors", "onnx"])
@pytest.mark.parametrize("opener", [tempfile.TemporaryFile, tempfile.NamedTemporaryFile])
def test_a_descriptors_name_reaches_the_open_file(tmp_path, opener, format):
    with opener(dir=tmp_path) as file:
        path = f"/dev/fd/{file.fileno()}"
        nd.save(path, ARRAY, format=format)
        nd.save(path, only(nd.load(path, mmap="r"))[::-1], format=format)
        assert_same(only(nd.load(file)), ARRAY[::-1])
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("created", [False, True])
def test_create_and_append_reach_an_open_file(tmp_path, created):
    with tempfile.TemporaryFile(dir=tmp_path) as file:
        path = f"/proc/self/fd/{file.fileno()}"
        if created:
            nd.create(path, ARRAY.shape, ARRAY.dtype)[:] = ARRAY
        else:
            nd.append(path, ARRAY)
        nd.append(path, ARRAY)
        assert_same(nd.load(file), np.concatenate([ARRAY, ARRAY]))
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(("mode", "kept"), [("w+b", b""), ("a+b", b"earlier")])
def test_standard_output_redirected_to_a_file(tmp_path, mode, kept):
    nd.save(tmp_path / "x.npy", ARRAY)
    (tmp_path / "out").write_bytes(b"earlier")
    with (tmp_path / "out").open(mode) as file:
        subprocess.run([sys.executable, "-m", "nd64", "convert", tmp_path / "x.npy", "/dev/stdout"], stdout=file)
        file.seek(0)
        assert file.read() == kept + (tmp_path / "x.npy").read_bytes()


@pytest.fixture
def ramfs(tmp_path):
    """A file system without fallocate(2)."""
    if os.geteuid() or subprocess.run(["mount", "-t", "ramfs", "none", tmp_path], capture_output=True).returncode:
        pytest.skip("needs to mount a file system")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_nothing_is_written_twice_where_space_cannot_be_reserved(ramfs):
    def writes():
        return int(Path("/proc/self/io").read_text().split("syscw:")[1].split()[0])

    array, before = np.ones(8 << 20, np.uint8), writes()
    nd.save(ramfs / "x.npy", array)
    assert writes() - before < 20
    assert_same(nd.load(ramfs / "x.npy"), array)
    nd.create(ramfs / "c.safetensors", 1 << 20, nd.uint8)
    assert (ramfs / "c.safetensors").stat().st_blocks * 512 >= 1 << 20
