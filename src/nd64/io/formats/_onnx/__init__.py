"""ONNX: the tensors of a model, or a bare one."""
