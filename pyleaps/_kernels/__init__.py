"""The compiled loops of the subset searches. All arrays are C-contiguous and writable; see `signatures`."""
