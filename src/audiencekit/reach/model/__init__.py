"""What every part of reach is written on: counts, estimates, methods, and any group's figures."""
