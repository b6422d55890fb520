"""GGUF, in which llama.cpp keeps a model."""

from nd64.io._interface.format import Format, on_first_use

FORMAT = Format(
    name="gguf", recognises=lambda head: head.startswith(b"GGUF"), read=on_first_use(__name__, "header.read")
)
