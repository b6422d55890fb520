"""Exchange with PyTorch gives the right values, or raises."""

import hashlib
import io

import numpy as np
import pytest
from support import needs_ml_dtypes

import nd64 as nd

torch = pytest.importorskip("torch")


def complex_tensor():
    return torch.tensor([1 + 2j, 3 + 4j])


TENSORS = {
    "parameter": lambda: torch.nn.Parameter(torch.tensor([1.0, 2.0])),
    "computed": lambda: torch.tensor([1.0, 2.0], requires_grad=True) * 2,
    "conjugated": lambda: complex_tensor().conj(),
    "negated": lambda: complex_tensor().conj().imag,
    "zeros without memory": lambda: torch._efficientzerotensor(3),
    "bfloat16": lambda: torch.nn.Parameter(torch.arange(6.0).reshape(2, 3).bfloat16()).T,
    "negated bfloat16": lambda: torch._neg_view(torch.tensor(1.5).bfloat16()),
    "float8": lambda: torch.tensor([1.0, -2.0]).to(torch.float8_e4m3fn),
}


@needs_ml_dtypes
@pytest.mark.parametrize("make", TENSORS.values(), ids=TENSORS)
def test_tensors_keep_their_values_on_every_way_in(tmp_path, make):
    tensor = make()
    nd.save(tmp_path / "t.safetensors", {"t": tensor})
    assigned = nd.zeros_like(tensor)
    assigned[...] = tensor
    arrivals = [
        nd.asarray(tensor),
        nd.array(tensor),
        nd.from_dlpack(tensor),
        nd.from_dlpack(tensor, copy=True),
        nd.asarray([tensor, tensor])[1],
        nd.stack([tensor])[0],
        nd.load(tmp_path / "t.safetensors")["t"],
        assigned,
    ]
    for x in arrivals:
        assert (f"torch.{x.dtype}", x.tolist()) == (str(tensor.dtype), tensor.clone().tolist())


@needs_ml_dtypes
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_plain_tensors_are_shared(dtype):
    tensor = torch.nn.Parameter(torch.zeros(2, dtype=dtype))
    nd.asarray(tensor, copy=False)[0] = 1
    assert tensor.tolist() == [1, 0]


@pytest.mark.parametrize("name", ["conjugated", "negated"])
def test_a_pending_operation_needs_a_copy(name):
    with pytest.raises(ValueError, match="without a copy"):
        nd.asarray(TENSORS[name](), copy=False)
    with pytest.raises(BufferError, match="needs a copy"):
        nd.from_dlpack(TENSORS[name](), copy=False)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("make", "advice"),
    [
        (lambda: torch.ones(2, device="meta"), "no values"),
        (lambda: torch.eye(2).to_sparse(), "to_dense"),
        (lambda: torch.eye(2).to_sparse_csr(), "to_dense"),
        (lambda: torch.nested.nested_tensor([torch.ones(1), torch.ones(2)]), "unbind"),
        (lambda: torch.quantize_per_tensor(torch.ones(2), 0.5, 0, torch.qint8), "dequantize"),
        (lambda: torch.masked.masked_tensor(torch.ones(2), torch.tensor([True, False])), "MaskedTensor"),
    ],
)
def test_tensors_without_dense_values_are_refused(make, advice):
    with pytest.raises(TypeError, match=advice):
        nd.asarray(make())
    with pytest.raises(BufferError, match=advice):
        nd.from_dlpack(make())


def test_tensors_index_as_arrays_do():
    x = nd.arange(3)
    assert [x[torch.tensor(key)].tolist() for key in ([0, 2], [1], 1, True)] == [[0, 2], [1], 1, [[0, 1, 2]]]


@pytest.mark.parametrize("convert", [torch.from_dlpack, torch.as_tensor, torch.tensor])
def test_reversed_arrays_reach_pytorch(convert):
    x = nd.reshape(nd.arange(6.0), (2, 3))
    for view in nd.flip(x), x[:, ::-2].T, x[::-1][:1], nd.broadcast_to(x[0, ::-1], (2, 3)):
        assert convert(view).tolist() == view.tolist()


def test_a_reversed_array_cannot_be_shared_with_pytorch():
    with pytest.raises(BufferError, match="negative"):
        torch.from_dlpack(nd.flip(nd.arange(4.0)), copy=False)


@pytest.mark.parametrize("dtype", [None, torch.int32])
@pytest.mark.parametrize("x", [nd.arange(3.0), nd.ones((2, 2), dtype="float32"), nd.broadcast_to(1.0, 1)])
def test_torch_asarray_is_refused_rather_than_misread(x, dtype):
    with pytest.warns(UserWarning, match=r"torch\.as_tensor"), pytest.raises(RuntimeError, match="buffer"):
        torch.asarray(x, dtype=dtype)


@pytest.mark.filterwarnings("ignore:The given buffer is not writable")
def test_those_who_ask_for_bytes_still_get_them():
    x = nd.zeros(2)
    io.BytesIO(np.ones(2).tobytes()).readinto(x)
    np.frombuffer(x)[0] += 1
    torch.frombuffer(x, dtype=torch.float64)[1] += 2
    assert memoryview(x).tolist() == torch.frombuffer(nd.broadcast_to(x, 2), dtype=torch.float64).tolist() == [2, 3]
    assert hashlib.sha256(x).digest() == hashlib.sha256(x.tobytes()).digest()
