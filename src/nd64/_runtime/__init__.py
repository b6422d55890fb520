"""The process around the arrays: its settings, its host and its progress bars."""
