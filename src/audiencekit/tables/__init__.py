"""Any path or frame in, a checked table out."""
