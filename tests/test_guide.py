"""The guide is followed as its reader would, in both languages."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"
FILES = {"csv": "chats.csv", "yaml": "suite.yaml"}


def git(*arguments):
    return subprocess.check_output(["git", *arguments], text=True)


@pytest.mark.parametrize("page", ["guide.md", "guide.ru.md"])
def test_the_guide_leads_from_a_log_to_a_gate(page, turnproof, monkeypatch):
    git("init", "--quiet")
    for name, value in {"user.name": "Tests", "user.email": "tests@example.com"}.items():
        git("config", name, value)
    guide, failed = (DOCS / page).read_text(encoding="utf-8"), []
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", guide, re.M | re.S):
        if language != "sh":
            Path(FILES[language]).write_text(block, encoding="utf-8")
            continue
        for line in block.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if program == "cd":
                monkeypatch.chdir(*arguments)
            elif program != "turnproof":
                subprocess.run(line, shell=True, check=True)
            else:
                code, printed = turnproof(*arguments)
                assert code == bool(re.search("# (exits|код) 1", line)), printed
                if code:
                    failed.append(json.loads(Path("turnproof-report/replay/report.json").read_bytes()))

    (report,) = failed
    verdicts = {each["dialog_id"]: each["turns"][0]["verdict"] for each in report["dialogs"]}
    assert verdicts == {"1": "degraded", "2": "same"}
    committed = git("show", "HEAD")
    assert re.search(r"\+\d \d{3} [\d -]+", guide)[0] not in committed
    workflow = git("show", "HEAD:.github/workflows/turnproof.yml")
    assert 'working-directory: "agent-tests"' in workflow
    for command in (
        "turnproof replay --gt gt_dialogs.jsonl --agent suite.yaml",
        "turnproof simulate suite.yaml",
    ):
        assert command in guide
        assert command in workflow
