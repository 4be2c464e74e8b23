"""A linear model for a numeric outcome, from a small trusted sample and a large one that may be biased."""
