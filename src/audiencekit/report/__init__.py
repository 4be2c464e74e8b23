"""How any result is printed and saved. What it says is up to its own job's `present` package."""
