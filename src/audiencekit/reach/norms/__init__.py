"""What past campaigns teach about the next one: priors for its estimate, and a yardstick for its figures."""
