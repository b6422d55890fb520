"""What a file may ask of us. Each limit is far above real use."""

MAX_RANK = 64
MAX_TENSORS = 1 << 20
MAX_NAME_BYTES = 1 << 16
MAX_NPY_HEADER_BYTES = 1 << 16
MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit, applied also to shard indices and ONNX's names
MAX_GRAPH_DEPTH = 64
MAX_EXPANDED_BYTES = 1 << 40  # of a gzip file, a deflated member, or a sparse tensor made dense
MAX_ARRAY_BYTES = (1 << 63) - 1
