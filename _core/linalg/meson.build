linalg_sources = files(
  'cholesky.c', 'driver.c', 'eigen.c', 'fortran.c', 'lu.c', 'orthogonal.c', 'panels.c', 'stacks.c', 'triangular.c',
  'unblocked.c', 'update.c',
)
