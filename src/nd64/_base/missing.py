"""What to use in place of the names of NumPy's that nd64 lacks."""

from __future__ import annotations

import numpy as np

_NOT_NUMERIC = "nd64 holds only numbers, so keep strings, dates, records and objects in NumPy's arrays"
_LEGACY_RANDOM = "make a generator with nd64.random.default_rng(seed)"

_ADVICE = {
    **dict.fromkeys(("asmatrix", "matrix"), "use a 2-d array, and @ to multiply"),
    **dict.fromkeys(("busday_count", "busday_offset", "is_busday", "busdaycalendar"), _NOT_NUMERIC),
    **dict.fromkeys(("datetime64", "timedelta64", "datetime_as_string", "datetime_data", "isnat"), _NOT_NUMERIC),
    **dict.fromkeys(
        ("char", "strings", "str_", "bytes_", "object_", "void", "rec", "recarray", "fromregex"), _NOT_NUMERIC
    ),
    **dict.fromkeys(
        ("frompyfunc", "vectorize", "nditer", "nested_iters"),
        "use nd64.map_blocks, or an expression of nd64.lazy arrays",
    ),
    **dict.fromkeys(("longdouble", "float128", "float_"), "use float64"),
    **dict.fromkeys(("clongdouble", "complex256", "complex_"), "use complex128"),
    **dict.fromkeys(("getbufsize", "setbufsize"), "nd64.config has the settings"),
    **dict.fromkeys(("geterrcall", "seterrcall"), "nd64 never warns of invalid values, so test results with isfinite"),
    **dict.fromkeys(("random.seed", "random.RandomState"), _LEGACY_RANDOM),
    **{
        f"random.{old}": f"{_LEGACY_RANDOM}, and call its {new}"
        for old, new in {
            "rand": "random",
            "randn": "standard_normal",
            "randint": "integers",
            **{same: same for same in ("choice", "normal", "permutation", "random", "shuffle", "uniform")},
        }.items()
    },
    "bmat": "use block",
    "in1d": "use isin",
    "ma": "use NaN with the nan functions, or the where= of a reduction",
    "memmap": "use nd64.create, or nd64.load with mmap_mode",
    "row_stack": "use vstack",
    "show_runtime": "use show_config",
    "trapz": "use trapezoid",
}


def no_such_name(subpackage: str, name: str) -> AttributeError:
    """For a name that `nd64`, or a subpackage that is named as NumPy's is, does not have."""
    prefix = f"{subpackage}." if subpackage else ""
    advice = _ADVICE.get(prefix + name)
    if advice is None and not name.startswith("_") and name in dir(getattr(np, subpackage) if subpackage else np):
        advice = f"numpy.{prefix}{name} takes nd64's arrays, though without nd64's memory limit and accuracy"
    message = f"module {f'nd64.{subpackage}'.rstrip('.')!r} has no attribute {name!r}"
    return AttributeError(f"{message}: {advice}" if advice else message)
