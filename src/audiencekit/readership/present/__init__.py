"""The wording, tables and charts of readership."""
