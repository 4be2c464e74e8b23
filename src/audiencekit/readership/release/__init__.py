"""The weekly release: what is stored, what stays frozen, and what happens to titles."""
