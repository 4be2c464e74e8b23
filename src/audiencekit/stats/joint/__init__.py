"""The joint distribution of some binary variables in each cell, from one unbiased sample and any number of biased ones.

A cell's table is fixed by three things, whose estimates are uncorrelated in large samples and so are fitted in turn:
its margins, its pairs' log odds ratios, and its higher interactions. All three use one mixed-model engine (`mode`).
"""
