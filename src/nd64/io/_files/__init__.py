"""The bytes of files: checked reads, atomic writes and disk space. Nothing here knows a tensor format."""
