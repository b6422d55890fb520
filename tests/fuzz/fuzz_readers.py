"""Fuzz the file readers with atheris: `python tests/fuzz/fuzz_readers.py [libFuzzer options]`.

Any input must load or raise FormatError, within the caps below. One that does not is saved in build/fuzz
as crash-*, timeout-* or oom-*; fix its cause and make it a test. Each run goes on from the last one's inputs.
"""

import importlib
import pkgutil
import shutil
import sys
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["nd64", "pickletools", "zipfile"]):
    from nd64.io import FormatError, formats, inspect, load
    from nd64.io._check import check
    from nd64.io._open import open_contents
    from nd64.io._zip import reader as zip_reader

    # What a format imports on first use would otherwise not be instrumented.
    for module in pkgutil.walk_packages(formats.__path__, "nd64.io.formats."):
        importlib.import_module(module.name)

DATA = Path(__file__).parents[1] / "data"
MAX_INPUT_BYTES = 4096
CAPS = ["-max_total_time=180", "-timeout=5", "-rss_limit_mb=1024", f"-max_len={MAX_INPUT_BYTES}"]
# A sparse or strided tensor may rightly stand for more values than the memory cap allows.
MAX_DENSE_BYTES = 64 << 20


def read_everything(path):
    try:
        if sum(tensor.nbytes for tensor in inspect(path).tensors) <= MAX_DENSE_BYTES:
            load(path, mmap=False)
            load(path, mmap="r")
            load(path, lazy=True)
            with open_contents("check", path) as contents:
                check(contents)
    except (FormatError, ImportError) as error:
        if not str(error).isprintable():
            raise


def fuzz(folder):
    seeds = folder / "seeds"
    seeds.mkdir(parents=True, exist_ok=True)
    for number, sample in enumerate(sorted(DATA.rglob("*"))):
        if sample.is_file() and sample.stat().st_size <= MAX_INPUT_BYTES:
            shutil.copyfile(sample, seeds / str(number))
    for companions in ("safetensors/sharded", "pytorch/sharded", "onnx/external_one_file"):
        shutil.copytree(DATA / "corpus" / companions, folder, dirs_exist_ok=True)

    with (folder / "input").open("wb", buffering=0) as file:

        def test_one_input(content):
            file.seek(0)
            file.write(content)
            file.truncate()
            read_everything(file.name)

        atheris.Setup([sys.argv[0], *CAPS, f"-artifact_prefix={folder}/", *sys.argv[1:], str(seeds)], test_one_input)
        atheris.Fuzz()


if __name__ == "__main__":
    warnings.simplefilter("error")
    warnings.filterwarnings("ignore", ".* left out|.* scales look little-endian")
    # HDF5 and Zarr are parsed by other libraries, which are not ours to fuzz.
    sys.modules.update(h5py=None, zarr=None)
    # No mutation keeps a checksum right, so checksums would hide everything behind them.
    zip_reader.Member.check_crc = lambda member, crc: None
    fuzz(Path(__file__).parents[2] / "build" / "fuzz")
