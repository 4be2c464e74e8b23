"""Readings, currencies and lists of titles, as checked rows."""
