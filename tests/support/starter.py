"""Running the starter's commands as a user or a CI runner would."""

import os
import subprocess
import sys
from pathlib import Path


def shell(script, folder, **variables):
    """Run a script under bash with this environment's `python`, `pytest` and `turnproof`."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
        cwd=folder,
        env={**os.environ, "PATH": path, **{name: str(value) for name, value in variables.items()}},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
