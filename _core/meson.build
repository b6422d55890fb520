cc = meson.get_compiler('c')

# Never fast-math: these flags only free the compiler from errno and traps, so that loops vectorise.
core_args = ['-D_GNU_SOURCE', '-fno-math-errno', '-fno-trapping-math', '-ffp-contract=off']
core_args += ['-pipe']
core_args += ['-iquote', meson.current_source_dir()]  # not -I, since some of our headers share a name with the system's
core_args += cc.get_supported_arguments('-Wno-unused-parameter', '-Wno-missing-field-initializers')

isas = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mf16c', '-mpopcnt']
  avx512 = avx2 + ['-mavx512f', '-mavx512vl', '-mavx512bw', '-mavx512dq', '-mprefer-vector-width=512']
  isas += {'avx2': avx2, 'avx512': avx512}
  if get_option('kernels') == 'native'
    best = 'baseline'
    foreach isa, sign : {'avx2': '__AVX2__', 'avx512': '__AVX512VL__'}
      best = cc.has_define(sign, args: '-march=native') ? isa : best
    endforeach
    isas = {best: isas[best]}
  endif
endif

library_settings = {'gnu_symbol_visibility': 'hidden', 'implicit_include_directories': false}

version_arg = '-DND_VERSION="@0@"'.format(meson.project_version())
numpy_include = run_command(py, '-c', 'import numpy; print(numpy.get_include())', check: true).stdout().strip()

# The last layer is by far the longest unit, so it is declared first and is under way while the rest compile.
binding = static_library(
  'binding',
  files('binding/_core.pyx', 'binding/numpy_adapter.c'),
  c_args: core_args + [version_arg, '-isystem', numpy_include],
  cython_args: ['--module-name', 'nd64._core'],
  dependencies: py.dependency(),
  override_options: get_option('optimization') == '3' ? ['optimization=2'] : [],
  kwargs: library_settings,
)

# The layers, each of which uses only those before it. tools/check_layers.py reads them from here.
sources = []
subdir('base')
subdir('os')
subdir('geometry')
subdir('kernels')
subdir('runtime')
subdir('storage')
subdir('access')
subdir('elementwise')
subdir('reduce')
subdir('select')
subdir('sort')
subdir('fourier')
subdir('product')
subdir('lazy')
subdir('linalg')

core = static_library('core', sources, c_args: core_args, kwargs: library_settings)

py.extension_module(
  '_core',
  link_whole: binding,
  link_with: [core] + kernel_libraries,
  dependencies: [dependency('threads'), dependency('dl'), cc.find_library('m')],
  install: true,
  subdir: 'nd64',
)
