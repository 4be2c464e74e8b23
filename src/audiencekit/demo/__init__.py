"""Synthetic files that show the input formats."""
