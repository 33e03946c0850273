"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)


def commands(page):
    """Each `turnproof` command with its exit code, which is 0 unless a comment says `exits N`."""
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    for line in lines:
        if line.startswith("turnproof ") and "http" not in line and " serve" not in line:
            code = re.search(r"# exits (\d)", line)
            yield shlex.split(line, comments=True)[1:], int(code[1]) if code else 0


@pytest.mark.parametrize("page", ["README.md", "docs/replay.md", "docs/candidates.md"])
def test_the_commands_run_in_order(turnproof, page):
    expected = list(commands(page))
    assert expected
    assert [(arguments, turnproof(*arguments)[0]) for arguments, _ in expected] == expected


def test_the_python_examples_run(turnproof, tmp_path):
    turnproof("init", "shop")
    (tmp_path / "test_examples.py").write_text(
        "\n".join(blocks("docs/python.md", "python")), encoding="utf-8"
    )
    (line,) = blocks("docs/python.md", "sh")
    command = [sys.executable, "-m", *shlex.split(line), "test_examples.py"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
