"""A binomial logit mixed model for cells that are each observed in two arms.

In arm a of a cell, the log odds are base + contrast[a] × shift. Base and shift are each a constant, main
effects, pair interactions and a term of the cell's own.
"""
