"""A zip of npy members, as NumPy, SciPy's sparse matrices and MXNet 2 use it."""
