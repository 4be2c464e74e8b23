"""The variants of DEIR. They are kept apart from the estimator so that naming one loads no compiler."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from audiencekit.errors import InputError, require_choice

DATA_SETS = ("D0", "D1", "D2", "D3")


@dataclass(frozen=True)
class DeirOptions:
    """Which imputed data sets DEIR blends with D0, the panel's own incremental reach.

    The defaults are the paper's.

    Args:
        data_sets: D1 assumes that the two panels are alike, D2 that TV and online exposure are independent
            given the demographics, and D3 both.
        resample_online: Whether each cross-validation fold uses a bootstrap sample of the online panel.

    Example:
        >>> import audiencekit as ak
        >>> ak.DeirOptions(["D3", "D1"])  # for method=
        DeirOptions(data_sets=('D1', 'D3'), resample_online=False)
    """

    data_sets: Sequence[Literal["D0", "D1", "D2", "D3"]] = ("D2", "D3")
    resample_online: bool = False

    def __post_init__(self) -> None:
        given: object = self.data_sets
        items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        names = [str(name).strip().upper() for name in items]
        for name in names:
            require_choice("data_sets", name, DATA_SETS)
        if not isinstance(self.resample_online, bool):
            raise InputError(f'resample_online cannot be "{self.resample_online}". Use True or False.')
        # D0 is always used. One order for the rest makes equal choices compare equal and break ties alike.
        object.__setattr__(self, "data_sets", tuple(name for name in DATA_SETS[1:] if name in names))
