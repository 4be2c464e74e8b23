"""What a campaign cost."""

import math
from dataclasses import dataclass

from audiencekit.errors import InputError


@dataclass(frozen=True)
class Spend:
    tv: float | None = None
    online: float | None = None

    def __post_init__(self) -> None:
        for name, amount in (("tv_spend", self.tv), ("online_spend", self.online)):
            if amount is not None and not 0 < amount < math.inf:
                raise InputError(f"{name} is {amount:g}, but spend must be a positive amount.")

    def __bool__(self) -> bool:
        return self.tv is not None or self.online is not None
