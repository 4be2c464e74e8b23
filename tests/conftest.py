import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def outside_data():
    """The folder of real surveys and SPSS and Stata files, whose licences keep them out of the project."""
    folder = Path(os.environ.get("AUDIENCEKIT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set AUDIENCEKIT_DATA to the folder of real surveys")
    return folder
