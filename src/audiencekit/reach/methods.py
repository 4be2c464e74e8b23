"""The reach estimators, by name."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from audiencekit.errors import InputError, require_choice
from audiencekit.reach.model.estimate import Estimate

# Each estimator's package is imported on first use, since the trees load Numba.
METHODS = {
    "bayes": "bayes",
    "deir": "paper.trees",
    "panel_only": "paper.trees",
    "fusion": "paper.trees",
    "odds_ratio_fusion": "paper.trees",
}


def estimator(method: str, deir_options: object = None) -> Callable[..., Estimate]:
    """The function `(data, *, intervals, seed) -> Estimate` of a method."""
    require_choice("method", method, METHODS)
    function: Callable[..., Estimate] = getattr(import_module(f"audiencekit.reach.{METHODS[method]}"), method)
    if deir_options is None:
        return function
    if method != "deir":
        raise InputError(f'The DEIR options do not apply to method "{method}". Use method "deir", or leave them out.')
    return partial(function, options=deir_options)
