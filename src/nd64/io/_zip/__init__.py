"""Zip archives, which hold npz files, PyTorch checkpoints, Zarr stores and Keras models."""
