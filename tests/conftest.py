import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def outside_data():
    """Real SPSS and Stata files from R's foreign and haven and from pyreadstat, which are not the project's to ship."""
    if not (folder := os.environ.get("AUDIENCEKIT_DATA")):
        pytest.skip("set AUDIENCEKIT_DATA to a folder whose formats/ holds the real SPSS and Stata files")
    return Path(folder)
