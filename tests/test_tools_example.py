"""examples/tools, run as its README says."""

import re
import shutil
from pathlib import Path

from tests.support.starter import shell

EXAMPLE = Path(__file__).parents[1] / "examples" / "tools"


def test_each_command_in_the_readme_exits_as_it_says(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "tools")
    commands = re.findall(r"^(.+?) +# exit (\d)", (folder / "README.md").read_text("utf-8"), re.MULTILINE)
    assert len(commands) == 6
    for command, code in commands:
        run = shell(command, folder)
        assert run.returncode == int(code), f"{command}\n{run.stdout}"
        assert not re.search("Traceback|not checked", run.stdout), f"{command}\n{run.stdout}"
