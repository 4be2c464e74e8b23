"""Statistics on plain arrays, with no media words."""
