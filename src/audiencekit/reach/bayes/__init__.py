"""The default estimator: it learns how far each of the paper's two assumptions holds, and borrows that far."""

from audiencekit.reach.bayes.checks import assumption_checks
from audiencekit.reach.bayes.estimator import BayesWorking, bayes

__all__ = ["BayesWorking", "assumption_checks", "bayes"]
