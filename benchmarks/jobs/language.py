"""Two jobs on GPT-2's checkpoint: every token's nearest neighbours, and a forward pass."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from jobs.job import Job, Problem, Rival, examples

NEIGHBOURS = 10
SAMPLED = slice(None, None, 53)


def write_small_model(path: Path, width: int = 48, tokens: int = 3000) -> None:
    """With GPT-2's names, and random weights."""
    shapes = {"wte.weight": (tokens, width), "wpe.weight": (1024, width), "ln_f.weight": width, "ln_f.bias": width}
    layers = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    for i in range(12):
        for name, factors in (layers | {"ln_1": (1,), "ln_2": (1,)}).items():
            shape = [width * factor for factor in factors]
            shapes |= {f"h.{i}.{name}.weight": shape, f"h.{i}.{name}.bias": shape[-1]}
    rng = np.random.default_rng(0)
    save_file({name: rng.standard_normal(shape, np.float32) / 4 for name, shape in shapes.items()}, path)


def checkpoint(folder: Path, small: bool) -> Path:
    if small:
        write_small_model(folder / "model.safetensors")
        return folder / "model.safetensors"
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("openai-community/gpt2", "model.safetensors"))


def token_table(path: Path, framework: str = "numpy") -> Any:
    with safe_open(path, framework) as file:
        return file.get_tensor("wte.weight")


def write_search(folder: Path, small: bool) -> Problem:
    path = checkpoint(folder, small)
    return Problem((path, NEIGHBOURS), token_table(path).nbytes)


def exact_distances(path: Path) -> Any:
    table = token_table(path).astype(float)
    unit = table / np.linalg.norm(table, axis=1, keepdims=True)
    return 1 - unit[SAMPLED] @ unit.T


def exact_search(path: Path, k: int) -> list[Any]:
    return 2 * [np.sort(exact_distances(path))[:, :k]]


def sample_search(found: Any, path: Path, k: int) -> list[Any]:
    """The distances as given, and as they really are to the tokens named."""
    distances, indices = (np.asarray(part)[SAMPLED] for part in found)
    return [distances, np.take_along_axis(exact_distances(path), indices, axis=1)]


def search_by_faiss(path: Path, k: int) -> Any:
    import faiss

    table = token_table(path)
    faiss.normalize_L2(table)
    similarities, indices = faiss.knn(table, table, k, faiss.METRIC_INNER_PRODUCT)
    return 1 - similarities, indices


def search_by_torch(path: Path, k: int) -> Any:
    import torch

    unit = torch.nn.functional.normalize(token_table(path, "pt"))
    room = torch.empty(1024, len(unit))
    found = [torch.matmul(part, unit.T, out=room[: len(part)]).topk(k) for part in unit.split(len(room))]
    return 1 - torch.cat([part.values for part in found]), torch.cat([part.indices for part in found])


def write_prompt(folder: Path, small: bool) -> Problem:
    path = checkpoint(folder, small)
    tokens = np.random.default_rng(0).integers(len(token_table(path)), size=128 if small else 1024)
    return Problem((path, tokens), path.stat().st_size)


def exact_scores(path: Path, tokens: Any) -> list[Any]:
    return [examples().gpt2(np, {name: w.astype(float) for name, w in load_file(path).items()}, tokens)[SAMPLED]]


def sample_scores(scores: Any, *_: Any) -> list[Any]:
    return [scores[SAMPLED]]


def scores_by_numpy(path: Path, tokens: Any) -> Any:
    return examples().gpt2(np, load_file(path), tokens)


def scores_by_torch(path: Path, tokens: Any) -> Any:
    import safetensors.torch
    import torch

    return examples().gpt2(torch, safetensors.torch.load_file(path), torch.from_numpy(tokens))


def scores_by_fused_layers(path: Path, tokens: Any) -> Any:
    import safetensors.torch
    import torch
    from torch.nn import functional

    def norm(x: Any, name: str) -> Any:
        return functional.layer_norm(x, x.shape[1:], weights[name + ".weight"], weights[name + ".bias"])

    def linear(x: Any, name: str) -> Any:
        return torch.addmm(weights[name + ".bias"], x, weights[name + ".weight"])

    weights, n = safetensors.torch.load_file(path), len(tokens)
    x = weights["wte.weight"][tokens] + weights["wpe.weight"][:n]
    for layer in (f"h.{i}." for i in range(12)):
        q, k, v = linear(norm(x, layer + "ln_1"), layer + "attn.c_attn").view(1, n, 3, 12, -1).permute(2, 0, 3, 1, 4)
        heads = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x += linear(heads.transpose(1, 2).reshape(n, -1), layer + "attn.c_proj")
        hidden = functional.gelu(linear(norm(x, layer + "ln_2"), layer + "mlp.c_fc"), approximate="tanh")
        x += linear(hidden, layer + "mlp.c_proj")
    return norm(x, "ln_f") @ weights["wte.weight"].T


SEARCH = Job(
    "nearest neighbours",
    1.3,
    write_search,
    "similar_tokens",
    {"faiss": Rival(search_by_faiss, ("faiss",)), "PyTorch": Rival(search_by_torch, ("torch",))},
    exact_search,
    sample_search,
)
FORWARD_PASS = Job(
    "GPT-2's forward pass",
    1.5,
    write_prompt,
    "next_token_scores",
    {
        "NumPy": Rival(scores_by_numpy),
        "PyTorch": Rival(scores_by_torch, ("safetensors.torch",)),
        "PyTorch's fused layers": Rival(scores_by_fused_layers, ("safetensors.torch",), counts=False),
    },
    exact_scores,
    sample_scores,
)
