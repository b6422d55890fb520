sources += files(
  'cholesky.c', 'conquer.c', 'driver.c', 'eigen.c', 'lu.c', 'orthogonal.c', 'panels.c', 'reflectors.c',
  'stacks.c', 'staging.c', 'symmetric.c', 'triangular.c', 'tridiagonal.c', 'unblocked.c',
  'update.c',
)
