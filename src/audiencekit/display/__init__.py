"""The blocks that every output is made of, and how numbers are written. No numerical library loads with it."""
