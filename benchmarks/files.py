"""Time loading and saving one float32 tensor beside each format's own library.

    python benchmarks/files.py [--mib 1024] [--repeats 5] [--folder DIR]

Files are in the page cache, loads end with every value in private memory, and neither side syncs its saves.
Each figure is the best of the repeats, with the two sides taking turns. A library that is not installed is
skipped; MXNet's does not import beside current NumPy, so nd64 is timed alone there.
"""

import argparse
import gc
import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import nd64 as nd

CONVERT = """
import sys
from nd64.cli import main
status = main(["convert", *sys.argv[1:]])
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
sys.exit(status)
"""


@dataclass
class Case:
    label: str
    file: str
    peer_load: Callable | None = None
    peer_save: Callable | None = None
    options: dict = field(default_factory=dict)


def load_npz(path):
    with np.load(path) as archive:
        return archive["x"]


def safetensors_case():
    from safetensors.numpy import load_file, save_file

    return Case("safetensors", "x.safetensors", load_file, lambda path, x: save_file({"x": x}, path))


def onnx_case():
    import onnx

    def load(path):
        return onnx.numpy_helper.to_array(onnx.load(path).graph.initializer[0])

    def save(path, x):
        model = onnx.ModelProto()
        model.graph.initializer.append(onnx.numpy_helper.from_array(x, "x"))
        onnx.save(model, path)

    return Case("onnx", "x.onnx", load, save)


def cases():
    yield Case("npy", "x.npy", np.load, np.save)
    yield Case(
        "npy, big-endian",
        "big.npy",
        lambda path: np.load(path).astype(np.float32, copy=False),
        lambda path, x: np.save(path, x.astype(">f4", copy=False)),
        {"byteorder": "big"},
    )
    yield Case("npz", "x.npz", load_npz, lambda path, x: np.savez(path, x=x))
    for package, make_case in (("safetensors", safetensors_case), ("onnx", onnx_case)):
        if importlib.util.find_spec(package):
            yield make_case()
    yield Case("mxnet", "x.params")


def best_seconds(actions, repeats, prepare=lambda: None):
    times = [[] for _ in actions]
    for _ in range(repeats):
        for action, taken in zip(actions, times, strict=True):
            prepare()
            gc.collect()
            start = time.perf_counter()
            result = action()
            taken.append(time.perf_counter() - start)
            del result
    return [min(taken) for taken in times]


def report(operation, label, ours, peer=None):
    comparison = f"{peer:9.3f} {peer / ours:8.2f}x" if peer else ""
    print(f"{operation:<5} {label:<16} {ours:9.4f} {comparison}", flush=True)


def compare(case, x, folder, repeats):
    path = folder / case.file
    data = x if path.suffix == ".npy" else {"x": x}
    saves = [lambda: nd.save(path, data, sync=False, **case.options)]
    loads = [lambda: nd.load(path, mmap=False)]
    if case.peer_load:
        saves.append(lambda: case.peer_save(str(path), x))
        loads.append(lambda: case.peer_load(str(path)))
    report("save", case.label, *best_seconds(saves, repeats, lambda: path.unlink(missing_ok=True)))

    nd.save(path, data, **case.options)
    loaded = nd.load(path, mmap=False)
    assert np.array_equal(loaded if path.suffix == ".npy" else loaded["x"], x)
    del loaded
    report("load", case.label, *best_seconds(loads, repeats))
    if not case.options:
        report("map", case.label, *best_seconds([lambda: nd.load(path, mmap="r")], repeats))
    path.unlink()


def measure_conversion(x, folder):
    source, target = folder / "large.npy", folder / "large.safetensors"
    nd.save(source, np.broadcast_to(x, (4, *x.shape)))
    (mapping,) = best_seconds([lambda: nd.load(source, mmap="r")], 3)
    start = time.perf_counter()
    result = subprocess.run([sys.executable, "-c", CONVERT, source, target], capture_output=True, check=True)
    seconds, peak_mib = time.perf_counter() - start, int(result.stdout.split()[-1]) / 1024
    print(f"\n{4 * x.nbytes >> 20} MiB: mapped in {mapping * 1e3:.2f} ms")
    print(f"converted from npy to safetensors in {seconds:.1f} s, with {peak_mib:.0f} MiB resident at most")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mib", type=int, default=1024, help="the tensor's size; under 2048, for onnx's sake")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--folder", help="where to write; by default the temporary folder")
    arguments = parser.parse_args()

    cores = len(os.sched_getaffinity(0))
    x = np.random.default_rng(0).random((arguments.mib * 256, 1024), np.float32)
    print(f"float32 {x.shape}, {arguments.mib} MiB; {cores} cores; NumPy {np.__version__}")
    print(f"{'':<22} {'nd64, s':>9} {'peer, s':>9} {'speed-up':>9}")
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        for case in cases():
            compare(case, x, Path(folder), arguments.repeats)
        measure_conversion(x, Path(folder))


if __name__ == "__main__":
    main()
