"""How many people read each issue of a magazine."""
