import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, which the programs that tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

SHARED = Path(__file__).parents[2] / "shared"

PROGRAMS = {
    "actionlint": lambda: shutil.which("actionlint"),
    "browser": lambda: os.environ.get("TURNPROOF_TEST_CHROMIUM") or shutil.which("chromium"),
    "forge": lambda: all(map(shutil.which, ("gh", "glab", "jq"))),
    "postgres": lambda: shutil.which("pg_ctl") or any(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")),
}


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, which would give each xdist worker other ids."""
    return argname if isinstance(val, bytes) else None


def pytest_collection_modifyitems(items):
    """`make test` needs only Python. CI installs the other programs, and there nothing is skipped."""
    if os.environ.get("TURNPROOF_TEST_EVERYTHING"):
        return
    for marker in [marker for marker, find in PROGRAMS.items() if not find()]:
        for item in items:
            if item.get_closest_marker(marker):
                item.add_marker(pytest.mark.skip(reason=f"needs a program that .ci/run installs: {marker}"))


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


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("turnproof.agents.client.FIRST_BACKOFF", 0.002)


@pytest.fixture
def turnproof(capsys, tmp_path, monkeypatch):
    """Runs the command line in a scratch folder, and gives its exit code and all that it printed."""
    from turnproof.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return ended.value.code or 0, "".join(capsys.readouterr())

    return run
