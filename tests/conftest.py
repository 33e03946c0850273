from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Public sample files, which are kept beside the project and not in it."""
    if not SHARED.is_dir():
        pytest.skip("the public sample files are not in ../shared")
    return SHARED


@pytest.fixture(autouse=True, scope="session")
def _own_score_cache(tmp_path_factory):
    """Tests compute their scores; only downloaded models are shared with the user's runs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TURNPROOF_SCORE_CACHE", str(tmp_path_factory.mktemp("scores")))
        yield
