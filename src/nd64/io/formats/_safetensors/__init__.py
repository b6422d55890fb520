"""safetensors: one file, or shards and their index."""
