"""The wording, tables and charts of reach."""
