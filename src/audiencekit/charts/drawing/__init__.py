"""Frames as Matplotlib figures. Matplotlib itself loads when the first one is drawn."""
