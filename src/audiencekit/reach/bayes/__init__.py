"""The default estimator: it learns how far each of the paper's two assumptions holds, and borrows that far."""

from audiencekit.reach.bayes.estimator import bayes

__all__ = ["bayes"]
