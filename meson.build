project(
  'nd64',
  'c',
  'cython',
  version: '0.2.0',
  license: 'Apache-2.0',
  meson_version: '>=1.3',
  default_options: ['c_std=gnu11', 'buildtype=release', 'warning_level=2', 'b_ndebug=if-release'],
)

if host_machine.system() != 'linux'
  error('nd64 runs on Linux only')
endif

py = import('python').find_installation(pure: false)
package_dir = py.get_install_dir() / 'nd64'

subdir('vendor')
subdir('_core')

# Listed one by one, since a checkout also holds caches and, after an editable install, binaries.
python_sources = run_command(
  'find', meson.current_source_dir() / 'src', '(', '-name', '*.py', '-o', '-name', '*.pyi', '-o', '-name', 'py.typed', ')',
  '-printf', '%P\\n',
  check: true,
).stdout().split()
foreach source : python_sources
  py.install_sources('src' / source, subdir: import('fs').parent(source))
endforeach
