"""PyTorch's checkpoints. The corpus has those that every host must read, with or without PyTorch."""

import collections
import io
import pickle
import pickletools
import shutil
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from file_samples import CORPUS, assert_same, is_mapped, sample
from support import run_python

import nd64 as nd
from nd64.io._interface import contents
from nd64.io.formats._pytorch import layouts, pickled

pytestmark = pytest.mark.filterwarnings("ignore:.* left out", "ignore:.*ml_dtypes is not installed")
VALUES = sample("float32", (12,))
both_layouts = pytest.mark.parametrize("zipped", [True, False], ids=["zip", "legacy"])


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def body(value):
    """A pickle's instructions, to be put inside another's."""
    return pickletools.optimize(pickle.dumps(value, 2))[2:-1]


def tensor(offset=0, shape=(12,), strides=(1,), key="0", count=12):
    storage = b"(" + body("storage") + b"ctorch\nFloatStorage\n" + body(key) + body("cpu") + body(count) + b"tQ"
    arguments = storage + body(offset) + body(shape) + body(strides) + b"\x89}"
    return b"ctorch._utils\n_rebuild_tensor_v2\n(" + arguments + b"tR"


def mapping(**members):
    return b"}(" + b"".join(body(name) + value for name, value in members.items()) + b"u"


def checkpoint(instructions, method=zipfile.ZIP_STORED, **members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("x/data.pkl", b"\x80\x02" + instructions + b".")
        archive.writestr("x/data/0", VALUES.astype("<f4").tobytes())
        for name, content in members.items():
            archive.writestr(f"x/{name}", content)
    file.seek(0)
    return file


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("lazy", [False, True])
def test_any_view_of_a_storage(method, lazy):
    file = checkpoint(mapping(a=tensor(1, (2, 3), (1, 4)), b=tensor(11, (2, 1), (0, 2**62)), c=tensor()), method)
    expected = {"a": VALUES.reshape(3, 4).T[1:3], "b": np.full((2, 1), VALUES[11]), "c": VALUES}
    assert_same(nd.load(file, lazy=lazy), expected)


@pytest.mark.parametrize(
    ("instructions", "words"),
    [
        (tensor(offset=1), "reaches element 13 of a storage of 12"),
        (tensor(shape=(3, 4), strides=(5, 1)), "reaches element 14"),
        (tensor(shape=(5,), strides=(2**62,)), "reaches element"),
        (tensor(offset=-1), "lacks a storage or an offset"),
        (tensor(offset=11, strides=(-1,)), "not counts"),
        (tensor(shape=(10**30,)), "not counts"),
        (tensor(strides=()), "1 axes and 0 strides"),
        (tensor(shape=(1,) * 65, strides=(1,) * 65), "rank 65"),
        (tensor(shape=(2**50,), strides=(0,)), "would expand to 4.0 PiB"),
        (tensor(count=13), "has 48 bytes, but the storage of its content needs 52"),
        (tensor(key="../1"), "is not in the zip"),
        (b"]" * 70 + tensor() + b"a" * 70, "nested deeper than the limit of 64"),
        (b"\x8e" + (2**60).to_bytes(8, "little"), "cut off or damaged"),
        (b"\x82\x01", "EXT1 is not an instruction"),
        (mapping(**{"a.b": tensor(), "a": mapping(b=tensor())}), "'a.b' is used for two tensors"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsound_checkpoints(instructions, words):
    with pytest.raises(nd.FormatError, match=words):
        nd.load(checkpoint(instructions))


def test_an_unknown_byte_order():
    with pytest.raises(nd.FormatError, match="unknown byte order b'middle'"):
        nd.load(checkpoint(tensor(), byteorder="middle"))


def test_nothing_that_a_pickle_names_is_imported_or_called(tmp_path, monkeypatch):
    trace = tmp_path / "trace"
    (tmp_path / "planted.py").write_text(f"open({str(trace)!r}, 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)
    path = body(str(trace))
    calls = {
        "reduce": b"cos\nmkdir\n" + path + b"\x85R",
        "instance": b"(" + path + b"ios\nmkdir\n",
        "new": b"cplanted\nThing\n)\x81}b",
        "by_stack": body("planted") + body("Thing") + b"\x93",
        "wrapped": b"ctorch._tensor\n_rebuild_from_type_v2\n(cos\nmkdir\nN" + path + b"\x85NtR",
    }
    with pytest.warns(UserWarning, match="5 of 6 left out: entry 'reduce' is of the type 'os.mkdir'"):
        assert_same(nd.load(checkpoint(mapping(**calls, w=tensor()))), {"w": VALUES})
    assert not trace.exists()
    assert "planted" not in sys.modules


def test_pickles_that_would_exhaust_the_real_unpickler():
    deep_key = b"}" + b")" + b"\x85" * 100_000 + b"Ns"
    doubling_key = b"})" + b"2\x86" * 200 + b"Ns"
    far_memo = b"Nr\xff\xff\xff\x7f"
    file = checkpoint(mapping(deep=deep_key, doubling=doubling_key, far=far_memo, w=tensor()))
    assert_same(nd.load(file), {"w": VALUES})


def test_shared_containers_cannot_multiply_past_the_limit(monkeypatch):
    monkeypatch.setattr(contents, "MAX_TENSORS", 1000)
    with pytest.raises(nd.FormatError, match="the limit is 1000"):
        nd.inspect(checkpoint(tensor() + b"2\x86" * 50))


def test_a_container_that_holds_itself():
    file = checkpoint(b"}q\x00(" + body("me") + b"h\x00" + body("w") + tensor() + b"u")
    assert_same(nd.load(file), {"w": VALUES})


def test_the_limits_on_a_pickle(monkeypatch):
    legacy = CORPUS / "pytorch/views_legacy.pt"
    monkeypatch.setattr(layouts, "_USUAL_PICKLE_BYTES", 50)
    assert_same(nd.load(legacy), nd.load(CORPUS / "pytorch/views.pt"))
    monkeypatch.setattr(layouts, "MAX_HEADER_BYTES", 80)
    for file in (legacy, checkpoint(tensor())):
        with pytest.raises(nd.FormatError, match=r"limit (of|is) 80"):
            nd.load(file)
    monkeypatch.setattr(pickled, "MAX_PICKLE_STEPS", 20)
    with pytest.raises(nd.FormatError, match="limit of 20 instructions"):
        nd.load(checkpoint(b"N" * 20))


def test_other_entries_are_listed_and_block_nothing():
    file = checkpoint(mapping(epoch=body(3), config=body({"lr": 0.1}), huge=body(10**5000), net=mapping(w=tensor())))
    info = nd.inspect(file)
    listed = [(entry.name, entry.dtype) for entry in info.tensors]
    assert listed == [("epoch", "int"), ("config", "dict"), ("huge", "int"), ("net.w", "float32")]
    assert info.metadata == {"epoch": "3"}
    with pytest.raises(nd.FormatError, match="entry 'epoch' is of the type 'int'"):
        nd.load(file)["epoch"]


@pytest.mark.parametrize("name", ["views.pt", "views_legacy.pt"])
def test_views_share_their_storage(name):
    loaded = nd.load(CORPUS / "pytorch" / name)
    loaded["model.t"][2, 1] = 99
    assert loaded["model.w"][1, 2] == loaded["model.part"][0, 1] == 99
    with pytest.raises(ValueError, match="read-only"):
        loaded["model.wide"][0] = 1


@pytest.mark.skipif(sys.byteorder == "big", reason="these little-endian values cannot be mapped")
def test_mapping(tmp_path):
    zipped, legacy = (
        Path(shutil.copy(CORPUS / "pytorch" / name, tmp_path)) for name in ("views.pt", "views_legacy.pt")
    )
    part = nd.load(zipped, mmap="r")["model.part"]
    assert is_mapped(zipped)
    assert_same(part, nd.load(zipped)["model.part"])
    with pytest.raises(ValueError, match="checksum"):
        nd.load(zipped, mmap="r+")
    nd.load(legacy, mmap="r+")["model.part"][0, 1] = 99
    assert nd.load(legacy)["model.w"][1, 2] == 99


@pytest.mark.parametrize("view", [tensor(), tensor(1, (2,), (3,))], ids=["whole", "strided"])
def test_a_changed_value_fails_the_checksum(tmp_path, view):
    content = checkpoint(view).getvalue().replace(VALUES[1:2].astype("<f4").tobytes(), bytes(4))
    with pytest.raises(nd.FormatError, match="checksum"):
        nd.load(io.BytesIO(content))


def test_pytorch_is_not_imported():
    code = "nd.load(sys.argv[1]); print('torch' in sys.modules)"
    assert run_python(code, CORPUS / "pytorch/views.pt").stdout == "False\n"


def saved(torch, value, zipped=True, **options):
    torch.save(value, file := io.BytesIO(), _use_new_zipfile_serialization=zipped, **options)
    file.seek(0)
    return file


@both_layouts
@pytest.mark.parametrize("protocol", [1, 2, 4, 5])
def test_a_whole_module_has_the_names_of_its_state_dict(torch, zipped, protocol):
    model = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.ReLU(), torch.nn.BatchNorm1d(2))
    expected = {name: value.numpy() for name, value in model.state_dict().items()}
    for value in (model, model.state_dict()):
        assert_same(nd.load(saved(torch, value, zipped, pickle_protocol=protocol)), expected)


Pair = collections.namedtuple("Pair", "left right")


@dataclass
class Settings:
    mean: object
    name: str = "run"


@both_layouts
def test_containers(torch, zipped):
    x, array = torch.tensor(VALUES), VALUES
    assert_same(nd.load(saved(torch, (x, x[:2]), zipped)), [array, array[:2]])
    assert_same(nd.load(saved(torch, {}, zipped)), {})
    nested = {"state": collections.defaultdict(dict, {0: {"m": x}}), "pair": Pair(x, 2), "größe": Settings(x)}
    assert_same(nd.load(saved(torch, nested, zipped)), dict.fromkeys(["state.0.m", "pair.0", "größe.mean"], array))


@pytest.mark.filterwarnings("ignore")
def test_tensors_whose_storage_is_not_their_values(torch):
    z, grid = torch.tensor(sample("complex64")), torch.tensor([[0, 2.5, 0, 0], [3, 0, 0, -1]])
    sparse = [grid.to_sparse(), grid.to_sparse_csr(), grid.to_sparse_csc(), grid.to_sparse_bsr((1, 2))]
    sparse.append(torch.sparse_coo_tensor([[1, 1]], [1.0, 2.0], (3,)))
    quantized = [
        torch.quantize_per_tensor(grid, 0.3, 5, torch.quint8),
        torch.quantize_per_channel(grid, torch.tensor([0.1, 0.2, 0.3, 0.4]), torch.arange(4), 1, torch.qint8),
    ]
    expected = [
        z.numpy().conj(),
        -z.numpy().imag,
        *(x.to_dense() for x in sparse),
        *(x.dequantize() for x in quantized),
    ]
    for lazy in (False, True):
        assert_same(nd.load(saved(torch, [z.conj(), z.clone().conj().imag, *sparse, *quantized]), lazy=lazy), expected)


@pytest.mark.filterwarnings("ignore")
def test_tensors_that_cannot_be_loaded_do_not_block_the_rest(torch):
    others = {
        "meta": torch.empty(2, device="meta"),
        "complex32": torch.zeros(2, dtype=torch.complex32),
        "hybrid": torch.eye(2).to_sparse(1),
        "nibbles": torch.quantize_per_tensor(torch.ones(2), 1.0, 0, torch.quint4x2),
        "numpy": np.ones(2),
    }
    file = saved(torch, others | {"w": torch.tensor(VALUES)})
    assert [entry.name for entry in nd.inspect(file).tensors if entry.storage == "unsupported"] == list(others)
    assert_same(nd.load(file), {"w": VALUES})


def test_a_checkpoint_without_checksums(torch):
    with torch.utils.serialization.config.patch({"save.compute_crc32": False}):
        file = saved(torch, torch.tensor(VALUES))
    assert_same(nd.load(file), VALUES)
