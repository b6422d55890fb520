# Start-up, settings, Ctrl-C and progress, and Python functions as tasks of the pool.

cdef extern from *:
    const char *ND_VERSION

VERSION = ND_VERSION.decode()

cdef object progress_reporter = None
cdef bint progress_shown = False
cdef int python_jobs_on_main_thread = 0


cdef int watch(int64_t done, int64_t total, double seconds) except -1 with gil:
    global progress_shown
    if PyErr_Occurred():  # an earlier call has already cancelled the job
        nd_raise_pending()
    PyErr_CheckSignals()
    if progress_reporter is not None and total > 0:
        progress_shown = progress_reporter.report(done, total, seconds)
    return 0


cdef bint on_main_thread():
    return threading.get_ident() == threading.main_thread().ident


cdef int hide_progress() except -1:
    global progress_shown
    if progress_shown and python_jobs_on_main_thread == 0 and on_main_thread():
        progress_shown = False
        if progress_reporter is not None:
            progress_reporter.close()
    return 0


cdef nd_status call_python_task(void *context, int64_t index) noexcept with gil:
    task, failures = <tuple>context
    try:
        task(index)
    except BaseException as failure:
        failures.append(failure)
        return ND_INTERRUPTED
    return ND_OK


cdef nd_status run_python_task(void *context, int64_t index) noexcept nogil:
    # Python stops its daemon threads at exit, but 3.14 lets in a worker that comes later, among freed objects.
    return call_python_task(context, index) if Py_IsInitialized() else ND_INTERRUPTED


def parallel(str operation, task, int64_t count):
    """Calls task(0) to task(count - 1) on the pool, and raises the first failure. Tasks should release the GIL."""
    global python_jobs_on_main_thread
    if not Py_IsInitialized():  # a finalizer is running at exit, when no other thread may enter Python
        for index in range(count):
            task(index)
        return
    cdef list failures = []
    cdef tuple job = (task, failures)
    cdef void *context = <void *>job
    cdef int depth = on_main_thread()
    cdef nd_status status
    python_jobs_on_main_thread += depth
    with nogil:
        status = nd_parallel(count, run_python_task, context)
    python_jobs_on_main_thread -= depth
    check(ND_OK if failures and not PyErr_Occurred() else status, operation)
    if failures:
        raise failures[0]


def set_progress_reporter(reporter):
    global progress_reporter
    progress_reporter = reporter


MOST_THREADS = ND_MAX_THREADS


def set_threads(int count):
    nd_pool_set_threads(count)


def threads():
    return nd_pool_threads()


def set_memory_limit(int64_t limit):
    nd_memory_set_limit(limit)


def memory_limit():
    return nd_memory_limit()


def memory_room():
    """The bytes left under the memory limit."""
    return nd_memory_room()


def memory_cached():
    return nd_memory_cached()


def drop_cache():
    nd_memory_drop_cache()


def set_spill_dir(path):
    encoded = None if path is None else os.fsencode(path)
    check(nd_spill_set_folder(<const char *>encoded if encoded else NULL), "config")


def supported_isas():
    """The kernel tables that this CPU can run, the best last."""
    names = []
    while nd_supported_kernels(len(names)) != NULL:
        names.append(nd_supported_kernels(len(names)).name.decode())
    return names


def set_isa(str name):
    global nd_kernels
    nd_kernels = nd_supported_kernels(supported_isas().index(name))


def isa():
    return nd_kernels.name.decode()


def prefer_blas(bint everywhere):
    nd_prefer_blas(everywhere)


def blas_symbol_name(str name):
    """The name that a BLAS function really has in our copy of the library."""
    return f"{ND_BLAS_PREFIX.decode()}{name}{ND_BLAS_SUFFIX.decode()}"


def blas_description():
    return nd_blas_description().decode()


cdef int require_for_import(nd_status status) except -1:
    if status != ND_OK:
        raise ImportError(os.fsdecode(<bytes>nd_last_error().message))


nd_numpy_init()
nd_storage_init()
nd_pool_init(watch, threading.main_thread().ident)
require_for_import(nd_kernels_init())
require_for_import(nd_blas_open(os.fsencode(os.path.join(os.path.dirname(__file__), "libnd64_blas.so"))))
