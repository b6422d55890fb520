"""No other BLAS receives our calls, and ours receives no one else's."""

import importlib.metadata
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import native_only, run_python

import nd64 as nd

pytestmark = native_only

LIBRARY = Path(nd.__file__).with_name("libnd64_blas.so")

OUR_WORK = """
    for dtype in (nd.float32, nd.float64, nd.complex64, nd.complex128):
        a = nd.ones((300, 500), dtype=dtype)
        assert (nd.linalg.syrk(a) == 500).all() and (a @ a.T.copy() == 500).all()
        assert (nd.linalg.cholesky(4 * nd.eye(300, dtype=dtype)) == 2 * nd.eye(300)).all()
        assert nd.allclose(nd.linalg.svdvals(a)[0], 150_000**0.5, rtol=1e-4)
"""


@pytest.fixture(scope="module")
def decoy(tmp_path_factory):
    """A library that aborts on every name that ours exports, with and without the prefix and suffix."""
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    exported = {name.decode() for name in re.findall(rb"(?<=\0)scipy_\w+64_(?=\0)", LIBRARY.read_bytes())}
    assert {"scipy_cblas_ssyrk64_", "scipy_dgemm_64_"} <= exported
    names = {form for name in exported for form in (name, name[6:], name[6:-3])}
    folder = tmp_path_factory.mktemp("decoy")
    aliases = "".join(f'".globl {name}\\n.set {name}, trap\\n"\n' for name in sorted(names))
    (folder / "decoy.c").write_text(f"#include <stdlib.h>\nvoid trap(void) {{ abort(); }}\n__asm__({aliases});\n")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", "decoy.so", "decoy.c"], cwd=folder, check=True)
    return folder / "decoy.so"


@pytest.mark.usefixtures("either_engine")
def test_a_decoy_in_the_global_namespace_gets_none_of_our_calls(decoy):
    """NumPy calls its own BLAS while it is imported, so that must be over before the decoy takes the names."""
    source = f"import ctypes, numpy; ctypes.CDLL({str(decoy)!r}, ctypes.RTLD_GLOBAL)\n"
    run_python(OUR_WORK, before=source)
    control = run_python("ctypes.CDLL(None).scipy_cblas_ssyrk64_()", before=source, check=False)
    assert control.returncode == -6


@pytest.mark.usefixtures("either_engine")
def test_a_preloaded_decoy_gets_none_of_our_calls(decoy):
    """Binding NumPy to its own libraries first lets it be imported at all."""
    source = "import os, sys; usual = sys.getdlopenflags(); sys.setdlopenflags(usual | os.RTLD_DEEPBIND)\n"
    source += "import numpy; sys.setdlopenflags(usual)\n"
    run_python(OUR_WORK, before=source, env={"LD_PRELOAD": str(decoy)})


@pytest.mark.usefixtures("either_engine")
def test_nothing_else_binds_to_our_copy_and_it_binds_to_no_other(tmp_path):
    work = OUR_WORK + "    np.linalg.svd(np.ones((99, 99)) @ np.ones((99, 99)))\n"
    run_python(work, env={"LD_BIND_NOW": "1", "LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": str(tmp_path / "log")})
    log = "".join(path.read_text() for path in tmp_path.iterdir())
    bindings = {tuple(map(os.path.basename, pair)) for pair in re.findall(r"binding file (\S+) \S+ to (\S+)", log)}
    assert {user for user, provider in bindings if provider == LIBRARY.name} == {LIBRARY.name}
    providers = {provider for user, provider in bindings if user == LIBRARY.name} - {LIBRARY.name}
    assert not [provider for provider in providers if "blas" in provider or "lapack" in provider]


@pytest.mark.usefixtures("either_engine")
def test_real_mkl_loaded_first():
    try:
        runtime = next(path.locate() for path in importlib.metadata.files("mkl") if "libmkl_rt" in path.name)
    except importlib.metadata.PackageNotFoundError:
        pytest.skip("needs the mkl package")
    long_sum = (
        "    x = nd.zeros((1, 2**31 + 8), dtype=nd.float32); x[0, -1] = 3; assert nd.linalg.syrk(x).item() == 9\n"
    )
    done = run_python(OUR_WORK + long_sum, before=f"import ctypes; ctypes.CDLL({str(runtime)!r}, ctypes.RTLD_GLOBAL)\n")
    assert "MKL" not in done.stdout + done.stderr


def test_loading_starts_no_threads_and_leaves_the_environment_alone():
    before = "import os, ctypes, numpy; threads = len(os.listdir('/proc/self/task'))\n"
    source = """
        getenv = ctypes.CDLL(None).getenv
        getenv.restype = ctypes.c_char_p
        assert (getenv(b"OPENBLAS_NUM_THREADS"), getenv(b"OPENBLAS_THREAD_TIMEOUT")) == (b"2", None)
        assert len(os.listdir("/proc/self/task")) == threads
        assert not {"scipy_openblas64", "dask", "tqdm", "onnx"} & set(sys.modules)
    """
    run_python(source, before=before, env={"OPENBLAS_NUM_THREADS": "2"})
