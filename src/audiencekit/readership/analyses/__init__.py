"""The further tables of a fit."""
