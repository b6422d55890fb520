"""Other libraries: NumPy's protocols, DLPack, PyTorch and threadpoolctl."""
