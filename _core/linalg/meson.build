sources += files(
  'cholesky.c', 'conquer.c', 'driver.c', 'eigen.c', 'fortran.c', 'lu.c', 'orthogonal.c', 'panels.c', 'reflectors.c',
  'simd_choice.c', 'stacks.c', 'staging.c', 'symmetric.c', 'triangular.c', 'tridiagonal.c', 'unblocked.c',
  'update.c', 'workers.c',
)

foreach isa, isa_args : isas
  kernel_tables += static_library(
    'simd_' + isa,
    'simd.c',
    c_args: core_args + isa_args + ['-DND_TABLE=nd_simd_' + isa],
    gnu_symbol_visibility: 'hidden',
    implicit_include_directories: false,
  )
endforeach
