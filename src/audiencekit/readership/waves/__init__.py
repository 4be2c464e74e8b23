"""Respondents' own rows, reduced to readings and to who reads what together."""
