"""The process, its descriptors and its file systems do things that a library must not assume away."""

import errno
import mmap
import os
import shutil
import subprocess

import numpy as np
import pytest
from support import assert_same, native_only, not_emulated, run_python

import nd64 as nd

pytestmark = not_emulated
N = 2**20
SPILLING = {"ND64_MEMORY_LIMIT": "2MiB"}


def run_as_root(*command):
    if os.geteuid() != 0 or not shutil.which(command[0]) or subprocess.run(command, capture_output=True).returncode:
        pytest.skip(f"needs the right to run {command[0]}")


@pytest.fixture
def mount(tmp_path):
    """Mounts a small file system of the given type on a folder, which is always the same one."""
    folder, count = tmp_path / "mounted", 0
    folder.mkdir()

    def mount(kind, mib=64):
        nonlocal count
        if kind == "ext4":
            run_as_root("mkfs.ext4", "-q", "-b", "4096", tmp_path / "image", f"{mib}M")
            run_as_root("mount", "-o", "loop", tmp_path / "image", folder)
        else:
            run_as_root("mount", "-t", kind, "-o", f"size={mib}m", "none", folder)
        count += 1
        return folder

    yield mount
    for _ in range(count):
        subprocess.run(["umount", "--lazy", folder], check=True)
    (tmp_path / "image").unlink(missing_ok=True)


def sparse_npy(path, shape):
    np.lib.format.open_memmap(path, "w+", "f8", shape)
    return path


@native_only
def test_holes_are_not_believed_where_a_server_answers(tmp_path):
    """A server of our own, which like libfuse's examples passes SEEK_DATA on to the file beneath."""
    if os.geteuid() != 0 or not os.access("/dev/fuse", os.W_OK):
        pytest.skip("needs FUSE")
    (tmp_path / "mounted").mkdir()
    source = """
    import subprocess
    np.lib.format.open_memmap(sys.argv[1], "w+", "f8", (2**20,))
    server = subprocess.Popen([sys.executable, sys.argv[3], *sys.argv[1:3]], stdout=subprocess.PIPE)
    if not server.stdout.readline():
        sys.exit(77)
    try:
        for x in (nd.load(sys.argv[2] + "/x.npy", mmap="r+"), nd.asarray(np.load(sys.argv[2] + "/x.npy", "r+"))):
            x += 1
            assert float(x.sum()) == np.asarray(x).sum() > 0 and float(x[[2**19]].sum()) == np.asarray(x)[2**19]
    finally:
        subprocess.run(["umount", "--force", "--lazy", sys.argv[2]])
        server.kill()
    """
    server = os.path.join(os.path.dirname(__file__), "fuse_server.py")
    done = run_python(source, tmp_path / "x.npy", tmp_path / "mounted", server, check=False)
    if done.returncode == 77:
        pytest.skip("needs the right to mount")
    assert done.returncode == 0, done.stderr


@native_only
def test_memory_that_is_filled_on_first_touch():
    source = """
    import ctypes, fcntl, mmap, os, platform, struct
    USERFAULTFD = {"x86_64": 323, "aarch64": 282}.get(platform.machine(), -1)
    API, REGISTER, COPY = 0xC018AA3F, 0xC020AA00, 0xC028AA03
    if (faults := ctypes.CDLL(None).syscall(USERFAULTFD, 0)) < 0:
        sys.exit(77)
    memory, ones = mmap.mmap(-1, 2**23, mmap.MAP_PRIVATE), np.ones(mmap.PAGESIZE // 8)
    lazy = np.frombuffer(memory)
    fcntl.ioctl(faults, API, struct.pack("3Q", 0xAA, 0, 0))
    fcntl.ioctl(faults, REGISTER, struct.pack("4Q", lazy.ctypes.data, lazy.nbytes, 1, 0))

    def supply_ones():
        while True:
            page = struct.unpack_from("Q", os.read(faults, 32), 16)[0] & -mmap.PAGESIZE
            with contextlib.suppress(FileExistsError):
                fcntl.ioctl(faults, COPY, struct.pack("5Q", page, ones.ctypes.data, ones.nbytes, 0, 0))

    threading.Thread(target=supply_ones, daemon=True).start()
    assert float(nd.sum(lazy[: 2**19])) == 2**19
    nd.config(memory_limit=1)
    assert float(nd.array(lazy[2**19 :]).sum()) == 2**19
    """
    done = run_python(source, before="import contextlib, threading\n", check=False)
    if done.returncode == 77:
        pytest.skip("needs userfaultfd")
    assert done.returncode == 0, done.stderr


def test_a_borrowed_mapping_stays_open_while_it_is_viewed(tmp_path):
    np.ones(N).tofile(tmp_path / "x.bin")
    mapped = np.memmap(tmp_path / "x.bin", "f8", "r")
    row = nd.asarray(mapped)[5:9]
    with pytest.raises(BufferError):
        mapped._mmap.close()
    assert float(row.sum()) == 4
    del row
    mapped._mmap.close()


def test_a_resized_mapping_is_refused(tmp_path):
    with open(tmp_path / "x.bin", "w+b") as file:
        file.truncate(8 * N)
        memory = mmap.mmap(file.fileno(), 0)
    stale = np.ndarray(N, "f8", memory)
    assert float(nd.sum(stale)) == 0
    memory.resize(mmap.PAGESIZE)
    with pytest.raises(ValueError, match="resized"):
        nd.sum(stale)


@pytest.mark.parametrize("squatter", ["zeros.bin", "x.npy"], ids=["another file", "the same file"])
def test_descriptors_that_the_program_closed_are_left_alone(squatter, tmp_path):
    source = """
    import os
    os.chdir(sys.argv[1])
    open("zeros.bin", "wb").truncate(2**28)
    np.lib.format.open_memmap("x.npy", "w+", "f8", (2**22,))[: 2**20] = 1
    with nd.config(memory_limit="1GiB"):
        lazy = nd.zeros(2**24)
    arrays = [lazy, nd.zeros(2**22), nd.load("x.npy", mmap="r+"), nd.asarray(numpys := np.load("x.npy", "r+"))]
    os.closerange(3, 64)
    mine = [os.open(sys.argv[2], os.O_RDWR) for _ in range(32)]
    for x in arrays:
        x[: 2**20] = 1
        assert float(x.sum()) == 2**20
    if (child := os.fork()) == 0:
        os._exit(len({os.fstat(fd).st_ino for fd in mine}) - 1)
    del arrays, x
    assert os.waitpid(child, 0)[1] == 0 and {os.lseek(fd, 0, os.SEEK_CUR) for fd in mine} == {0}
    assert os.stat("zeros.bin").st_blocks == 0
    """
    run_python(source, tmp_path, squatter, env=SPILLING)


def test_an_inode_number_on_another_device(mount):
    path = mount("tmpfs") / "x.bin"
    np.ones(N).tofile(path)
    hidden = np.memmap(path, "f8", "r")
    with open(mount("tmpfs") / "x.bin", "wb") as other:
        other.truncate(8 * N)
    assert float(nd.sum(hidden)) == N


@pytest.mark.parametrize("mode", ["r", "r+", "c"])
def test_the_programs_lock_is_kept(mode, tmp_path):
    source = """
    import fcntl, gc, os
    mapped = np.load(sys.argv[1], sys.argv[2])
    ours = nd.load(sys.argv[1], mmap=sys.argv[2])
    file = open(sys.argv[1], "r+b")
    fcntl.lockf(file, fcntl.LOCK_EX)
    nd.sum(mapped), nd.take(mapped, [1, 2**19]), nd.asarray(mapped).__dlpack__(max_version=(1, 0))
    ours.sum(), ours.__dlpack__(max_version=(1, 0))
    gc.collect()
    if (child := os.fork()) == 0:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os._exit(0)
        os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    """
    run_python(source, sparse_npy(tmp_path / "x.npy", (N,)), mode)


def test_descriptors_are_not_a_limit(tmp_path):
    source = """
    import os, resource
    os.chdir(sys.argv[1])
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    for i in range(100):
        np.save(f"{i}.npy", np.full(10, i))
        np.lib.format.open_memmap(f"sparse{i}.npy", "w+", "f8", (2**17,))
    mapped = [nd.load(f"{i}.npy", mmap="r") for i in range(100)]
    sparse = [nd.load(f"sparse{i}.npy", mmap="r+") for i in range(100)] + [nd.zeros(2**19) for _ in range(100)]
    for i, x in enumerate(sparse):
        x[[70_000]] = x[9] = i
    assert [int(x.sum()) for x in mapped] == list(range(0, 1000, 10))
    assert [int(x.sum()) for x in sparse[::33]] == list(range(0, 400, 66))
    assert float(nd.array(sparse[-1]).sum()) == 398

    os.truncate("99.npy", 130)
    try:
        mapped[99].sum()
        sys.exit("the file has shrunk")
    except OSError:
        pass
    """
    run_python(source, tmp_path, env=SPILLING)


def test_rows_of_one_memmap_share_a_descriptor(tmp_path):
    np.save(tmp_path / "x.npy", np.arange(11_000).reshape(1100, 10))
    mapped = np.load(tmp_path / "x.npy", "r")
    before = len(os.listdir("/proc/self/fd"))
    rows = [nd.asarray(row) for row in mapped]
    assert len(os.listdir("/proc/self/fd")) <= before + 1
    assert_same(nd.stack(rows), np.array(mapped))


def through_dlpack(path, mode):
    return nd.from_dlpack(nd.load(path, mmap=mode))


def through_numpys_dlpack(path, mode):
    if mode == "r" and np.lib.NumpyVersion(np.__version__) < "2.1.0":
        pytest.skip("NumPy's DLPack is too old for read-only arrays")
    return nd.from_dlpack(np.load(path, mode))


def through_pytorch(path, mode):
    return nd.asarray(pytest.importorskip("torch").from_dlpack(nd.load(path, mmap=mode)))


WAYS_TO_A_FILE = [
    lambda path, mode: nd.load(path, mmap=mode),
    lambda path, mode: nd.asarray(np.load(path, mode)),
    lambda path, mode: nd.asarray(memoryview(nd.load(path, mmap=mode))),
    through_dlpack,
    through_numpys_dlpack,
    through_pytorch,
]


@pytest.mark.parametrize("mode", ["r", "r+", "c"])
@pytest.mark.parametrize("way", WAYS_TO_A_FILE)
def test_every_view_of_a_file_knows_it(way, mode, tmp_path):
    path, values = tmp_path / "x.npy", np.arange(100_000.0)
    np.save(path, values)
    view = way(path, mode)
    nd.load(path, mmap="r+")[:] = view[::-1]
    np.testing.assert_array_equal(np.load(path), values[::-1])
    os.truncate(path, 5000)
    with pytest.raises(OSError, match=r"x\.npy has shrunk"):
        nd.sum(view)


def test_a_private_mapping_is_not_the_file(tmp_path):
    np.save(tmp_path / "x.npy", np.zeros(1000))
    private = nd.load(tmp_path / "x.npy", mmap="c")
    private += 1
    nd.load(tmp_path / "x.npy", mmap="r+")[:] = private
    assert np.load(tmp_path / "x.npy").sum() == 1000


@native_only
def test_a_deleted_file_that_shrinks(tmp_path):
    with open(tmp_path / "x.bin", "w+b") as file:
        os.unlink(file.name)
        x = nd.asarray(np.memmap(file, "f8", "w+", shape=N))
        x[:] = 1
        assert float(x.sum()) == N
        file.truncate(5000)
        with pytest.raises(OSError, match="has shrunk"):
            x.sum()


@pytest.mark.parametrize(
    "write",
    [
        "np.add.at(np.asarray(x), [0], 1)",
        "t = torch.from_dlpack(x).add_(1); x.sum(); assert t.sum() == 2 * x.size == 2 * x.sum()",
        "torch.from_dlpack(nd.asarray(np.load(sys.argv[1], 'r'))).add_(1)",
        "torch.from_numpy(np.asarray(x)).add_(1)",
    ],
)
def test_another_librarys_write_to_a_read_only_file_is_harmless(write, tmp_path):
    if "torch" in write:
        pytest.importorskip("torch")
    np.save(tmp_path / "x.npy", np.ones(N))
    source = f"x = nd.load(sys.argv[1], mmap='r')\nwith contextlib.suppress(ValueError):\n    {write}"
    run_python(source, tmp_path / "x.npy", before="import contextlib\n" + "import torch\n" * ("torch" in write))
    assert np.load(tmp_path / "x.npy").sum() == N


@native_only
def test_a_column_takes_little_more_disk_than_its_pages(mount):
    source = """
    nd.config(memory_limit="1MiB", spill_dir=sys.argv[1])
    x = nd.zeros((8192, 2048))
    x[:, 0] = 1
    assert float(x.sum()) == 8192
    """
    run_python(source, mount("ext4"))


@native_only
@pytest.mark.parametrize("mapper", ["nd.load(path, mmap='r+')", "nd.asarray(np.load(path, 'r+'))"])
@pytest.mark.parametrize("key", [":, 0", "np.arange(8192), 0"])
def test_large_folios_in_the_cache_end_in_success_or_an_error(mapper, key, mount):
    source = f"""
    path = sys.argv[1]
    np.load(path).sum()
    try:
        (x := {mapper})[{key}] = 1
    except OSError as error:
        assert error.errno == {errno.ENOSPC}
    else:
        assert float(x.sum()) == 8192
    """
    run_python(source, sparse_npy(mount("ext4") / "x.npy", (8192, 2048)))


@native_only
def test_an_array_that_spills_for_want_of_a_mapping_still_reserves(mount):
    source = """
    import resource
    nd.config(memory_limit="1GiB", spill_dir=sys.argv[1], threads=1)
    data = int(open("/proc/self/status").read().split("VmData:")[1].split()[0]) << 10
    resource.setrlimit(resource.RLIMIT_DATA, (data + 2**26, -1))
    x = nd.array(np.broadcast_to(0.0, 2**25))
    try:
        x[:] = 1
        sys.exit("256 MiB cannot fit")
    except OSError as error:
        assert "No space left" in str(error)
    """
    run_python(source, mount("tmpfs", 16))


@pytest.mark.parametrize("make", ["nd.ones(2**20)", "nd.zeros(2**20); x += 1"])
@pytest.mark.parametrize("write", ["x[:] = 5", "x[[0, -1]] = 5", "np.asarray(x)[0] = 5; x.sum(); x[1] = 5"])
def test_a_spilled_array_is_not_shared_after_fork(make, write):
    source = f"""
    import os
    x = {make}
    if (child := os.fork()) == 0:
        {write}
        os._exit(not (x[0] == 5 and x.sum() >= 2**20 + 8))
    assert os.waitpid(child, 0)[1] == 0 and x.sum() == 2**20

    view, (written, tell) = np.asarray(x), os.pipe()
    if (child := os.fork()) == 0:
        os.read(written, 1)
        seen = x.sum() == 2**20
        view[7] = 9
        os._exit(not (seen and x.sum() == 2**20 + 8))
    x[:2] = 3
    os.write(tell, b".")
    assert os.waitpid(child, 0)[1] == 0 and x.sum() == view.sum() == 2**20 + 4
    """
    run_python(source, env=SPILLING)


@native_only
def test_arrays_take_about_their_size():
    with nd.config(memory_limit=nd._core.memory_limit() - nd._core.memory_room() + (96 << 20), spill_dir=False):
        assert len([nd.ones((768, 768), dtype=nd.float32) for _ in range(40)]) == 40
