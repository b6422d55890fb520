"""Tensors as streams of blocks, wherever their values are, with the limits and the error that all layers share."""
