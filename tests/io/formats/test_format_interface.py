"""Every row of the table keeps to the interface."""

import importlib.util

import numpy as np
import pytest
from file_samples import FOREIGN_ORDER, assert_same, sample

import nd64 as nd
from nd64.io._interface.format import HEAD_BYTES
from nd64.io._open import open_contents
from nd64.io.formats._table import TABLE, WRITABLE

INSTALLED = [row for row in WRITABLE if not row.extra or importlib.util.find_spec(row.extra.package)]
each_row = pytest.mark.parametrize("row", INSTALLED, ids=lambda row: row.extensions[0])
VARIANTS = {"byteorder": FOREIGN_ORDER, "compress": True, "external_data": True}


@each_row
def test_no_other_format_has_as_good_a_claim(tmp_path, row):
    path = tmp_path / f"x{row.extensions[0]}"
    nd.save(path, sample("float32"))
    if not row.folder_marks:
        head = path.read_bytes()[:HEAD_BYTES]
        assert [other for other in TABLE if other.recognises(head) and other.sign >= row.sign] == [row]
    assert nd.inspect(path).format == row.name


@each_row
@pytest.mark.parametrize("order", ["C", "F"])
def test_regions(tmp_path, row, order):
    path, values = tmp_path / f"x{row.extensions[0]}", np.asarray(sample("int32", (20, 30)), order=order)
    for options in [{}, *({name: value} for name, value in VARIANTS.items() if name in row.options)]:
        nd.save(path, values, **options)
        with open_contents("load", path) as contents:
            (tensor,) = contents.loadable()
            for box in [(), np.s_[3:7,], np.s_[19:, 5:11], np.s_[4:4, :]]:
                assert_same(tensor.region(box).native(), values[box])
