import os

import pytest
from hypothesis import settings

from tests.shared_data import MISSING, shared_folder

os.environ["MPLBACKEND"] = "Agg"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    return shared_folder() or pytest.skip(MISSING)
