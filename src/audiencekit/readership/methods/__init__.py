"""From one title's readings to its indices and audiences."""
