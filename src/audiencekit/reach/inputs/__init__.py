"""Panels, logs and a census in; one campaign's counts out."""
