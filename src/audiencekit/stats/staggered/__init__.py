"""Mixed models for staggered panels: rows that start at different times and are each followed for a few ages."""
