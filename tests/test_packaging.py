import subprocess
import sys
import zipfile
from importlib.metadata import entry_points
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    files = (path for path in (ROOT / "src").rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    assert {path.relative_to(ROOT / "src").as_posix() for path in files} <= set(
        zipfile.ZipFile(wheel).namelist()
    )


@pytest.mark.parametrize("group", ["turnproof.formats", "turnproof.protocols"])
def test_every_entry_point_loads(group):
    assert len([point.load() for point in entry_points(group=group)]) >= 9


def test_help_imports_none_of_the_core():
    check = (
        "import sys, turnproof.cli; turnproof.cli.build_app();"
        "print([m for m in ('aiohttp', 'asyncio', 'numpy', 'pydantic', 'fastapi') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "[]\n"


def loaded_by(*arguments):
    run = "import atexit, sys, turnproof.cli as c; atexit.register(lambda: print(*sys.modules)); c.main()"
    output = subprocess.check_output([sys.executable, "-c", run, *arguments], text=True)
    return set(output.splitlines()[-1].split())


def test_a_run_loads_only_what_it_uses(turnproof):
    turnproof("init")
    unused = {"faker", "filelock", "genai_prices", "jsonschema", "numpy", "phonenumbers", "regex", "rich"}
    unused.add("turnproof.logs.curation.personal.found")
    Path("gt.jsonl").write_text('{"dialog_id": "d", "role": "user", "content": "Hello"}\n')
    turnproof("record", "gt.jsonl", "--agent-endpoint", "demo:v1", "-o", "recorded.jsonl")

    replay = loaded_by("replay", "--gt", "recorded.jsonl", "--agent-endpoint", "demo:v1")
    assert "turnproof.replay.run" in replay
    assert not replay & {*unused, "pymorphy3", "ruamel.yaml", "turnproof.suite", "turnproof.money.budget"}
    simulations = loaded_by("simulate", "suite.yaml")
    assert "turnproof.simulate.run" in simulations
    assert not simulations & {"faker", "filelock", "genai_prices", "numpy", "turnproof.replay.player"}
