"""The four exposure shares, from what the tree methods estimate."""

import numpy as np

from audiencekit.stats.arrays import FloatArray


def four_shares(incremental: FloatArray, tv: FloatArray, online_given_tv: FloatArray) -> FloatArray:
    """Cells × (neither, TV only, incremental, both). Where separate trees disagree, TV gives way."""
    incremental = incremental.clip(0, 1)
    tv = tv.clip(0, 1 - incremental)
    both = tv * online_given_tv.clip(0, 1)
    return np.stack([1 - incremental - tv, tv - both, incremental, both], axis=1)
