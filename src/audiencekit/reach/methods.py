"""The reach methods, by name."""

from typing import Literal

from audiencekit.errors import require_choice
from audiencekit.reach.bayes.method import Bayes
from audiencekit.reach.model.method import Method
from audiencekit.reach.paper.deir_options import DeirOptions
from audiencekit.reach.paper.methods import Deir, Fusion, OddsRatioFusion, PanelOnly

METHODS: dict[str, Method] = {each.name: each for each in (Bayes(), Deir(), PanelOnly(), Fusion(), OddsRatioFusion())}
# For editors and type checkers. What is accepted is whatever METHODS holds.
MethodName = Literal["bayes", "deir", "panel_only", "fusion", "odds_ratio_fusion"]
MethodLike = MethodName | DeirOptions | Method


def find_method(method: str | DeirOptions | Method) -> Method:
    if isinstance(method, Method):
        return method
    if isinstance(method, DeirOptions):
        return Deir(method)
    require_choice("method", method, METHODS)
    return METHODS[method]
