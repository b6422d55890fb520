sources += files(
  'bidiagonal.c', 'cholesky.c', 'conquer.c', 'driver.c', 'eigen.c', 'held.c', 'householder.c', 'join.c', 'lu.c',
  'orthogonal.c', 'panels.c', 'passes.c', 'reflectors.c', 'singular.c', 'stacks.c', 'staging.c', 'symmetric.c',
  'tall.c', 'tiny.c', 'triangular.c', 'tridiagonal.c', 'unblocked.c', 'update.c',
)
