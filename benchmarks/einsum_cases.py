"""`einsum`, against NumPy's with `optimize=True`, and PyTorch's, which takes its order from opt_einsum."""

from collections.abc import Iterator
from typing import Any

from case import Case, normal

# A name, the subscripts, and the extent of each letter. Operands that have as many axes are one array in a Gram matrix.
CONTRACTIONS = [
    ("attention scores", "bqhd,bkhd->bhqk", {"b": 4, "h": 12, "q": 512, "k": 512, "d": 64}),
    ("attention scores, heads first", "bhqd,bhkd->bhqk", {"b": 16, "h": 8, "q": 200, "k": 200, "d": 48}),
    ("attention values", "bhqk,bkhd->bqhd", {"b": 4, "h": 12, "q": 512, "k": 512, "d": 64}),
    ("weighted Gram, narrow", "n,ni,nj->ij", {"n": 500_000, "i": 24, "j": 24}),
    ("weighted Gram", "ni,n,nj->ij", {"n": 100_000, "i": 200, "j": 200}),
    ("four-index transform", "pi,qj,ijkl,rk,sl->pqrs", dict.fromkeys("pqrsijkl", 48)),
    ("four-index exchange", "ikjl,kl->ij", dict.fromkeys("ijkl", 64)),
    ("four-index pairs", "aibj,cidj->abcd", dict.fromkeys("abcd", 40) | {"i": 24, "j": 24}),
]
OTHERS = [
    ("matrix product", "ij,jk->ik", dict.fromkeys("ijk", 1000)),
    ("row dots", "ij,ij->i", {"i": 100_000, "j": 60}),
    ("bilinear form", "ni,ij,nj->n", {"n": 100_000, "i": 50, "j": 50}),
    ("stack of matrices and vectors", "nij,nj->ni", {"n": 300_000, "i": 4, "j": 4}),
    ("stack of outer products", "ni,nj->nij", {"n": 50_000, "i": 10, "j": 12}),
    ("trace of a product", "ij,ji->", dict.fromkeys("ij", 2500)),
    ("sum over the middle", "ijk->ik", {"i": 200, "j": 150, "k": 200}),
]


def _case(group: str, name: str, subscripts: str, extents: dict[str, int], dtype: str) -> Case:
    terms = subscripts.partition("->")[0].split(",")

    def inputs() -> list[Any]:
        shapes = [[extents[letter] for letter in term] for term in terms]
        if "Gram" in name:
            return [abs(normal(extents["n"], dtype=dtype)), normal(*shapes[-1], dtype=dtype)]
        return [normal(*[1] * seed, *shape, dtype=dtype).reshape(shape) for seed, shape in enumerate(shapes)]

    def call(xp: Any, *arrays: Any, **options: bool) -> Any:
        return xp.einsum(subscripts, *([arrays[len(t) - 1] for t in terms] if "Gram" in name else arrays), **options)

    return Case(group, f"{name}, {dtype}", inputs, lambda xp, *x: call(xp, *x, optimize=True), {"torch": call})


def all_cases() -> Iterator[Case]:
    for group, table in ("einsum", CONTRACTIONS), ("other einsum", OTHERS):
        yield from (_case(group, *row, dtype) for row in table for dtype in ("float32", "float64"))
