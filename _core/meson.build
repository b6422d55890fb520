cc = meson.get_compiler('c')

# Never fast-math: these flags only free the compiler from errno and traps, so that loops vectorise.
core_args = ['-D_GNU_SOURCE', '-fno-math-errno', '-fno-trapping-math', '-ffp-contract=off']
core_args += cc.get_supported_arguments('-Wno-unused-parameter', '-Wno-missing-field-initializers')

isas = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mf16c', '-mpopcnt']
  avx512 = avx2 + ['-mavx512f', '-mavx512vl', '-mavx512bw', '-mavx512dq', '-mprefer-vector-width=512']
  isas += {'avx2': avx2, 'avx512': avx512}
endif

# The templates serve signed, unsigned and float types alike, so some comparisons are constant in some of them.
template_args = cc.get_supported_arguments('-Wno-type-limits', '-Wno-tautological-compare')
# Left to itself, GCC clears a few vectors of accumulators with a slow string instruction.
template_args += cc.get_supported_arguments('-fno-tree-loop-distribute-patterns')
kernel_tables = []
foreach isa, isa_args : isas
  kernel_tables += static_library(
    'kernels_' + isa,
    'kernels/table.c',
    c_args: core_args + template_args + isa_args + ['-DND_ISA=' + isa],
    gnu_symbol_visibility: 'hidden',
    implicit_include_directories: false,
  )
endforeach

subdir('linalg')

core = static_library(
  'core',
  files(
    'argsort.c', 'base.c', 'blas.c', 'boxes.c', 'compress.c', 'cpu.c', 'file.c', 'fill.c', 'flat.c', 'fork.c',
    'gather.c', 'lane.c', 'layout.c', 'lookup.c', 'map.c', 'memory.c', 'mirror.c', 'ops.c', 'plan.c', 'pool.c',
    'product.c', 'product_plan.c', 'random.c', 'reduce.c', 'registry.c', 'reserve.c', 'residency.c', 'scan.c',
    'search.c', 'sort.c', 'spill.c', 'split.c', 'storage.c', 'stream.c', 'stream_open.c', 'sweep.c', 'tally.c',
    'tile.c', 'top_k.c', 'words.c',
  ),
  linalg_sources,
  c_args: core_args,
  gnu_symbol_visibility: 'hidden',
  implicit_include_directories: false,
)

version_arg = '-DND_VERSION="@0@"'.format(meson.project_version())
numpy_include = run_command(py, '-c', 'import numpy; print(numpy.get_include())', check: true).stdout().strip()

py.extension_module(
  '_core',
  files('binding/_core.pyx', 'binding/numpy_adapter.c'),
  # -iquote, since some of our headers share a name with the system's.
  c_args: core_args + [version_arg, '-iquote', meson.current_source_dir(), '-isystem', numpy_include],
  cython_args: ['--module-name', 'nd64._core'],
  implicit_include_directories: false,
  link_with: [core] + kernel_tables,
  dependencies: [dependency('threads'), dependency('dl'), cc.find_library('m')],
  install: true,
  subdir: 'nd64',
)
