"""What a file may ask of us. Each limit is far above real use."""

MAX_RANK = 64
MAX_TENSORS = 1 << 20
MAX_NAME_BYTES = 1 << 16
MAX_NPY_HEADER_BYTES = 1 << 16
MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit, applied also to other headers, and to all names in a file
MAX_DEPTH = 64  # of graphs, groups and containers
MAX_PICKLE_STEPS = 1 << 25
MAX_EXPANDED_BYTES = 1 << 40  # of a gzip file, or of a tensor that takes less room in its file than when read
MAX_ARRAY_BYTES = (1 << 63) - 1
