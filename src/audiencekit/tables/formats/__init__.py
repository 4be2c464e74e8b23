"""Each kind of file or frame, read by its own rules."""
