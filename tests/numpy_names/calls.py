"""Calls of each of NumPy's functions, as source that runs with `np` bound to NumPy or to nd64.

`x` and `y` are (n, 6), `v` and `w` are (n,), `r` is (6,), `t` is (n, 2, 3) and `s` is (6, 6), all of the dtype under
test. `h` is `x` with NaNs, `m` is a mask for it, `k` holds n integers from 0 to 5, and `g` ascends.
"""

import numpy as np

REDUCTIONS = "amax amin max mean min nanmax nanmean nanmin nanstd nansum nanvar ptp std sum var all any"


def each(names, *arguments):
    return {name: [f"np.{name}({given})" for given in arguments] for name in names.split()}


def merged(*tables):
    calls = {}
    for table in tables:
        for name, lines in table.items():
            calls.setdefault(name, []).extend(lines)
    return calls


def elementwise(nin):
    """The ufuncs, each under all its names."""
    named = {name: getattr(np, name) for name in dir(np) if isinstance(vars(np).get(name), np.ufunc)}
    return " ".join(name for name, ufunc in named.items() if ufunc.nin == nin and not ufunc.signature)


WHOLE = "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift left_shift right_shift gcd lcm"
OF_ONE_WHOLE = "bitwise_count bitwise_invert bitwise_not invert"
PADDINGS = [
    *(f"x, ((2, 9), (14, 1)), {mode!r}" for mode in ("constant", "edge", "maximum", "mean", "minimum", "wrap")),
    "x.real, 2, 'median'",
    *(
        f"x, ((2, 3), (14, 17)), {mode!r}, reflect_type={kind!r}"
        for mode in ("reflect", "symmetric")
        for kind in ("even", "odd")
    ),
    "v, (3, 0), constant_values=(7, 1)",
    "t, 1, constant_values=[[1, 2], [3, 4], [5, 6]]",
    "x, 3, 'linear_ramp', end_values=(4, 1)",
    "x, 2, 'mean', stat_length=(2, 3)",
    "x[:, :1], 3, 'reflect'",
]

CALLS = merged(
    each(" ".join(sorted({*elementwise(1).split()} - {"isnat", *OF_ONE_WHOLE.split()})), "x"),
    each(" ".join(sorted({*elementwise(2).split()} - {"ldexp", "pow", "power", *WHOLE.split()})), "x, y", "x, 3"),
    each(WHOLE, "k * 9, k[::-1]"),
    each(OF_ONE_WHOLE, "k * 37 - 90"),
    each("pow power", "x, k[:, None]", "x, 3"),
    each("ldexp", "v, k - 3", "x, 2"),
    each(REDUCTIONS, "x", "x, 0", "t, (0, 2), keepdims=True", "h, axis=1"),
    each("sum nansum mean nanmean std nanstd var nanvar all any", "x, 0, where=m", "h, 1, where=m[0], keepdims=True"),
    each("sum nansum max min nanmax nanmin", "x, 0, initial=1", "x, 1, initial=2, where=m", "x[:0], 0, initial=3"),
    each("prod nanprod", "x, 1", "h, 1, None, None, True, 2, m"),
    each("std var nanstd nanvar", "x, 0, None, None, 1", "x, ddof=2"),
    each("argmax argmin nanargmax nanargmin", "x", "h, 1", "x, 0, keepdims=True"),
    each("cumsum nancumsum", "h[:, 1]", "x, 0", "h, 1"),
    each("cumprod nancumprod", "h[:2]", "h, 1"),
    each("cumulative_sum cumulative_prod", "x, axis=1, include_initial=True"),
    each("median nanmedian", "x", "h, 0", "h, 1, keepdims=True", "t, (0, 2)"),
    each(
        "quantile nanquantile", "h, 0.3, 1", "h, [0.1, 0.9], 0, method='nearest'", "v, 0.5, None, None, False, 'hazen'"
    ),
    each("percentile nanpercentile", "h, [10, 60], 0", "x, 25"),
    each(
        "average", "x", "x, 0, abs(v) + 1, True", "x, weights=abs(y) + 1", "t, (2, 1), abs(t[0].T) + 1, keepdims=True"
    ),
    each("count_nonzero", "m", "m, 1"),
    each("cov corrcoef", "x, rowvar=False", "v, w"),
    each("bincount", "k", "k, abs(v), 9"),
    each("histogram histogram_bin_edges", "v", "x, 5, (-1, 2)", "v, [-1, 0, 2], weights=w"),
    each("histogram_bin_edges", *(f"v, {rule!r}" for rule in ("fd", "rice", "scott", "sqrt", "sturges"))),
    each("histogram2d", "v, w, 3", "v, w, [2, [-1, 0, 3]], density=True", "v, w, [-2, 0, 1, 2], weights=k"),
    each("histogramdd", "x[:, :3], 2", "[v, w], (2, 3), [(r.real.min(), r.real.max()), None]", "v"),
    each("digitize", "x, [-1, 0, 2]", "k, [4, 2, 1], right=True"),
    each("searchsorted", "g, x", "g, v=g, side='right'"),
    each("sort", "x", "x, 0, 'stable'", "x, None"),
    each("argsort", "x, kind='stable'", "x, None, 'stable'"),
    each("sort_complex", "v"),
    each("lexsort", "(v, k)", "np.stack([m, ~m[::-1]]), 0"),
    {"partition": ["np.partition(v, 3)[3]", "np.partition(x, [1, -2], 0)[[1, -2]]"]},
    {"argpartition": ["v[np.argpartition(v, -3)[-3]]", "np.take_along_axis(x, np.argpartition(x, 2, 1), 1)[:, 2]"]},
    each("unique", "k", "h", "k, True, True, True", "h, True, True, True", "m, True, True, True, 0", "m, axis=1"),
    {name: [f"np.sort(np.{name}(k)[0])"] for name in ("unique_all", "unique_counts", "unique_inverse")},
    {"unique_values": ["np.sort(np.unique_values(k))"]},
    each("intersect1d union1d setdiff1d setxor1d", "k, [1, 3, 9]", "x, v"),
    each("intersect1d", "k, [3, 1, 9, 3], return_indices=True"),
    each("isin", "k, [1, 2]", "x, r, invert=True", "x, v"),
    each("allclose isclose", "x, y", "x, x + 1e-9", "h, h, equal_nan=True", "x, 1, 0.5, 0.1"),
    each("array_equal array_equiv", "x, x", "x, y", "x, r", "x, v", "h, h"),
    each("isposinf isneginf", "np.where(m, np.inf, -np.inf) * x"),
    each("iscomplex isreal iscomplexobj isrealobj real imag real_if_close angle", "x", "x + 1j * m"),
    each("sinc i0 fix copy ravel ndim shape size transpose flip fliplr flipud nonzero flatnonzero argwhere", "x"),
    each("round around", "x", "x, 1", "k * 7, decimals=-1"),
    each("nan_to_num", "h", "np.where(m, h, np.inf), nan=2, posinf=9", "h + 1j * m"),
    each("clip", "x, 0, 1", "x, a_min=None, a_max=r"),
    each("where", "m", "m, x, 0"),
    each("select", "[m, x > 0], [x, y], 3", "[m], [2]"),
    each("choose", "k % 3, [v, w, 4]", "k, [v, w], mode='wrap'", "k, r"),
    each("piecewise", "x, [m, x > 1], [lambda a: a * 2, 3, lambda a: -a]", "v, v > 0, [1]"),
    each("compress", "k > 2, x, 0", "[0, 1, 1], x", "k, v"),
    each("extract", "m, x"),
    each("take", "x, k[:9], 1", "r, k * 9 - 20, mode='wrap'", "x, [99999], 0, mode='clip'"),
    each("take_along_axis", "x, k[:, None], 1", "x, k, None"),
    {
        name: [f"changed(np.{name}, x, {given})" for given in arguments]
        for name, arguments in {
            "copyto": ["r", "y, where=m", "1, 'same_kind', m[0]"],
            "fill_diagonal": ["7", "[1, 2], wrap=True"],
            "place": ["m, [1, 2, 3]", "m, 4"],
            "put": ["[0, 7, -1], [1, 2]", "[-9, 999999], 5, 'clip'"],
            "put_along_axis": ["k[:, None], 9, 1", "k[:, None] - 6, y[:, :1], -1"],
            "putmask": ["m, y", "m, [1, 2, 3, 4]", "m, 0"],
        }.items()
    },
    each("diff", "x", "x, 2, 0", "v, prepend=1"),
    each("ediff1d", "x", "v, r, r[:2]"),
    each("gradient", "x", "v, 0.5, edge_order=2", "x, g, axis=0, edge_order=2", "t, g, 2, axis=(0, 2)"),
    each("trapezoid", "x", "x, g, axis=0", "x, dx=0.5, axis=0", "x, y"),
    each("unwrap", "x * 3", "x, 1.3, period=2", "k, period=3"),
    each("interp", "x, g, w", "v * 9, [0, 1], [2, 3j], -1, 7", "v, [3, 1, 7], [1, 2, 0], period=5"),
    each(
        "convolve correlate",
        *(f"{pair}, {mode!r}" for pair in ("v, r", "v[:4], w", "v, w[:17]") for mode in ("full", "same", "valid")),
    ),
    each("polyval", "r, x"),
    each("polyfit", "v, w, 2", "v, x, 1, w=k + 1", "v, w, 1, cov=True", "v, x, 2, cov='unscaled'"),
    each("poly roots polyder polyint", "np.array([2.0, -3, 1])"),
    each("polyadd polydiv polymul polysub", "r * 1.0, [2, 1]"),
    each("dot matmul matvec inner", "x, r", "x, s[0]"),
    each("inner", "x, s", "x, 2"),
    each("vecmat", "v, x", "t[:, 0] * 1j, t[:, :, :, None][:, 0]"),
    each("vdot vecdot", "x, y", "v * 1j, w"),
    each("tensordot", "x, y, (0, 0)", "t, t[0], 2"),
    each("outer kron", "x, r", "r, s"),
    each("kron", "t[:9].reshape(-1, 6)[None], y[:8]"),
    each("cross", "t, t[::-1]", "t[:, 0].T, t[:, 1], 0, 1, 0"),
    each("einsum", "'ij,ik->jk', x, y", "'ii->i', s", "x, [0, 1], v, [0]"),
    {"einsum_path": ["np.einsum_path('ij,jk,k', x, s, r)[0]"]},
    each("trace diagonal", "x", "t, 1, 1, 2"),
    each("diag tril triu", "x", "r, -1", "s, 2"),
    each("diagflat", "s, 1"),
    each("vander", "v, 3", "r, increasing=True"),
    each("concat concatenate stack", "[x, y]", "(x, y), 1", "[x, y], dtype='complex128'"),
    each("vstack hstack dstack column_stack", "[x, y]", "(v, w)", "[t, t]"),
    each("block", "[[x, y[:, :2]], [r, 1, 2]]", "[v, 1]", "[[[v]], [[w]]]"),
    each("append", "x, 1", "x, y, 1", "arr=v, values=w"),
    each("insert", "x, 1, 5", "x, 2, v, 1", "x, [3, -1, 3], 7, 0", "x, [1], [[2]], 1", "v, slice(1, 5, 2), [1, 2]"),
    each("delete", "x, -1", "x, [0, 2], 1", "x, slice(1, 3), 0", "v, slice(None, None, 2)", "v, k > 1"),
    each("resize", "r, (len(x), 4)", "x, 5", "v[:0], 3"),
    each("pad", *PADDINGS),
    each("repeat", "x, 2", "x, repeats=k, axis=0"),
    each("tile", "x, reps=(2, 1)"),
    each("roll", "x, 2", "x, (1, 2), (0, 1)"),
    each("split array_split", "x, 3, 1", "v, [1, 4]"),
    each("array_split", "v, 7"),
    each("vsplit hsplit dsplit", "t, [1]"),
    each("unstack", "x, axis=1"),
    each("atleast_1d atleast_2d atleast_3d", "v", "x, 1, t"),
    each("reshape", "x, (3, -1)", "x, -1, 'F'"),
    each("ravel", "x.T, 'K'", "x, 'F'", "x.T[::2], 'K'"),
    each("squeeze", "x[:1]"),
    each("expand_dims flip size", "x, 1"),
    each("moveaxis swapaxes rollaxis", "t, 2, 0", "t, 0, 2"),
    each("permute_dims transpose", "t, (1, 2, 0)"),
    each("matrix_transpose", "t"),
    each("rot90", "x", "t, 2, (1, 2)", "x, -1"),
    each("trim_zeros", "np.pad(k, 2)", "np.pad(k, 2), 'b'", "v * 0"),
    each("broadcast_to", "r, x.shape"),
    each("broadcast_arrays meshgrid", "r, r"),
    each("meshgrid", "v, r, indexing='ij', sparse=True"),
    each("broadcast_shapes", "(2, 1), 3"),
    each(
        "array asarray asanyarray ascontiguousarray asfortranarray asarray_chkfinite require", "x", "x.T, 'complex128'"
    ),
    each("array", "r, ndmin=3"),
    each("astype", "m, 'float32'"),
    each("from_dlpack", "k"),
    each("isfortran", "np.array(x, order='F')", "np.require(x.T, None, 'CW')", "np.zeros((2, 3), 'f4', 'F')"),
    each("zeros_like ones_like", "x", "x, 'int8', shape=3"),
    each("full_like", "x, 3"),
    {"empty_like": ["np.empty_like(x).shape"], "empty": ["np.empty((2, 0), 'int8')"]},
    each("zeros ones identity", "3", "2, 'float32'"),
    each("full", "(2, 3), 1.5, 'float32'"),
    each("eye tri", "3", "3, 4, 1, 'int8'"),
    each("arange", "5", "1, 9, 2, 'float32'", "stop=3"),
    each("linspace logspace geomspace", "1, 3", "1, 2, 5, False", "[1, 2], 3, 4, axis=1"),
    each("linspace", "0, 1, 5, retstep=True"),
    each("geomspace", "-1, -1000, 4", "1j, 100j, 3"),
    each("indices", "(2, 3)", "(2, 3), 'int8', True"),
    each("fromfunction", "lambda i, j: i - j, (2, 3)"),
    each("ix_", "k, [True, False, True]"),
    each("diag_indices tril_indices triu_indices", "4", "3, 1"),
    each("diag_indices_from tril_indices_from triu_indices_from", "s"),
    each("mask_indices", "4, np.triu, 1"),
    each("unravel_index", "k, (2, 3)", "5, (3, 2), 'F'"),
    each("ravel_multi_index", "(k, k % 2), (6, 2)", "(k, k), (3, 4), ('wrap', 'clip'), 'F'"),
    each("packbits", "m", "m, 0, 'little'", "k"),
    each("unpackbits", "k.astype('u1') * 41", "m.astype('u1') + 6, 0, -3, 'little'"),
    each("unpackbits", "np.append(k[:1], 5).astype('u1'), count=20"),  # with no bytes, NumPy's is uninitialised
    each("apply_along_axis", "np.sort, 0, x", "lambda a: a[:, None] * a, 1, s"),
    each("apply_over_axes", "np.sum, t, [0, -1]"),
    each("bartlett blackman hamming hanning", "7"),
    each("kaiser", "7, 2.5"),
    each("array2string array_repr array_str", "k[:5]"),
    each("base_repr binary_repr", "9"),
    each("format_float_positional format_float_scientific", "0.25"),
    each("loadtxt genfromtxt", "['1 2', '3 4']"),
    {"savetxt": ["written(np.savetxt, k[:5])"]},
    {name: [f"numpy.load(io.BytesIO(written(np.{name}, k, b=m)))['arr_0']"] for name in ("savez", "savez_compressed")},
    {name: ["np.load(io.BytesIO(written(np.save, k)))"] for name in ("save", "load")},
    each("frombuffer", "b'abcd', 'u1'"),
    each("fromfile", "numpy.__file__, 'u1', 9"),
    each("fromiter", "range(3), 'i4'"),
    each("fromstring", "'1, 2', sep=','"),
    each("may_share_memory shares_memory", "x, x[1:]", "x, y"),
    each("can_cast", "'i4', 'f4'", "'f8', 'f4', 'same_kind'"),
    each("result_type promote_types", "'i1', 'u2'"),
    each("common_type min_scalar_type iterable isscalar", "k"),
    each("issubdtype", "k.dtype, np.integer"),
    each("isdtype", "k.dtype, 'integral'"),
    each("geterr get_printoptions seterr set_printoptions", ""),
    {"printoptions": ["np.printoptions(precision=2)(lambda: np.array_str(np.array([1 / 3])))()"]},
)

LEFT_OUT = {
    **dict.fromkeys(
        ["busday_count", "busday_offset", "datetime_as_string", "datetime_data", "fromregex", "is_busday", "isnat"],
        "dates and records are not held",
    ),
    **dict.fromkeys(["asmatrix", "bmat"], "they make a matrix"),
    **dict.fromkeys(["row_stack", "typename", "in1d", "trapz"], "deprecated"),
    **dict.fromkeys(["frompyfunc", "nested_iters"], "they loop in Python over single elements"),
    **dict.fromkeys(["get_include", "info", "mintypecode", "show_runtime", "test"], "they are about NumPy itself"),
    **dict.fromkeys(["getbufsize", "geterrcall", "setbufsize", "seterrcall"], "they are settings of NumPy's loops"),
    "show_config": "ours describes nd64",
}

# Where nd64 differs on purpose, by the inputs on which it shows.
DIFFERENT = {
    "complex128": "median nanmedian histogram histogram_bin_edges histogram2d histogramdd",  # they have no order
    "int32": "histogram reciprocal",  # weights are summed in 64 bits, and 1 / 0 is 0 on any CPU
    "bfloat16": "histogram",  # the edges are rounded to it
    "empty": "bincount nanquantile nanpercentile",  # the shape and dtype are as for any other length
    "reversed": "ravel",  # order "K" follows the layout
}
