import json
import re
from pathlib import Path

import pytest

from tests.support.starter import shell
from turnproof import compare_logs
from turnproof.cli import main
from turnproof.demo.pin import VENDORED_WHEEL, checked_pin, pin_for
from turnproof.demo.starter_folder import WORKFLOWS, starter_files
from turnproof.errors import InputError

EXAMPLE = Path(__file__).parents[2] / "examples" / "multi-turn-test"
COMMIT = "0123456789abcdef0123456789abcdef01234567"
GIT = {"vcs_info": {"vcs": "git", "commit_id": COMMIT, "requested_revision": "main"}}


def init(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main(["init", *map(str, arguments)])
    return stopped.value.code


def test_each_command_in_the_readme_exits_as_it_says(tmp_path):
    assert init(tmp_path) == 0
    commands = re.findall(r"^(.+?) +# exit (\d)", (tmp_path / "README.md").read_text("utf-8"), re.MULTILINE)
    assert len(commands) == 6
    for command, code in commands:
        run = shell(command, tmp_path)
        assert (run.returncode, "Traceback" in run.stdout) == (int(code), False), f"{command}\n{run.stdout}"


def test_the_pytest_example_fails_for_the_bad_release(tmp_path):
    init(tmp_path)
    run = shell("pytest test_dialogs.py --agent-endpoint demo:v2 -k en-too-late", tmp_path)
    assert run.returncode == 1
    assert "30 business days" in run.stdout


def test_nothing_is_written_while_one_file_is_in_the_way(tmp_path, capsys):
    readme = tmp_path / "README.md"
    readme.write_text("mine")
    assert init(tmp_path) == 2
    assert "README.md" in capsys.readouterr().err
    assert (list(tmp_path.iterdir()), readme.read_text()) == ([readme], "mine")
    assert init(tmp_path, "--force") == 0
    assert readme.read_text("utf-8").startswith("# Multi-turn tests")


def test_in_a_repositorys_subfolder_the_workflow_runs_there(tmp_path, capsys):
    (tmp_path / ".git").mkdir()
    assert init(tmp_path / "qa" / "тесты: чат", "--install", "./wheels/turnproof.whl") == 0
    workflow = (tmp_path / "qa" / "тесты: чат" / WORKFLOWS["github"]).read_text("utf-8")
    assert 'working-directory: "qa/тесты: чат"' in workflow
    assert 'TURNPROOF_INSTALL: "./wheels/turnproof.whl"' in workflow
    assert str(tmp_path.resolve() / WORKFLOWS["github"]) in capsys.readouterr().out


@pytest.mark.parametrize(
    ("origin", "pin"),
    [
        ({"url": "https://example.com/t.git", **GIT}, f"turnproof @ git+https://example.com/t.git@{COMMIT}"),
        ({"url": "https://token@example.com/t", **GIT}, f"turnproof @ git+https://example.com/t@{COMMIT}"),
        ({"url": "ssh://git@example.com/t", **GIT}, f"turnproof @ git+ssh://git@example.com/t@{COMMIT}"),
        (
            {"url": "https://example.com/t.whl", "archive_info": {"hashes": {"sha256": "ab"}}},
            "turnproof @ https://example.com/t.whl#sha256=ab",
        ),
        ({"url": "https://example.com/main.zip", "archive_info": {}}, VENDORED_WHEEL),
        ({"url": "file:///home/me/turnproof", **GIT}, VENDORED_WHEEL),
        ({"url": "file:///home/me/turnproof", "dir_info": {"editable": True}}, VENDORED_WHEEL),
        ({}, VENDORED_WHEEL),
    ],
)
def test_the_pin_follows_from_how_this_copy_was_installed(origin, pin):
    assert pin_for(origin) == pin


@pytest.mark.parametrize(
    "spec",
    ["turnproof", " Turnproof[dev] ", "turnproof>=0.1", "", "git+https://me:secret@example.com/t@1a2b"],
)
def test_a_bare_name_or_a_secret_is_no_pin(spec):
    with pytest.raises(InputError, match="--install"):
        checked_pin(spec)


def test_for_gitlab_it_writes_that_file_alone_and_says_how_to_include_it(tmp_path, capsys):
    (tmp_path / ".git").mkdir()
    assert init(tmp_path / "qa", "--ci", "gitlab") == 0
    assert 'value: "qa"' in (tmp_path / "qa/.gitlab-ci.yml").read_text("utf-8")
    assert not (tmp_path / "qa/.github").exists()
    assert "Add qa/.gitlab-ci.yml to `include`" in capsys.readouterr().out
    assert init(tmp_path / "other", "--ci", "jenkins") == 2


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, b"turnproof-report/\n"),
        (b"# \xcc\xee\xb8\n.env", b"# \xcc\xee\xb8\n.env\nturnproof-report/\n"),
        (b"turnproof-report/\r\n.env\r\n", b"turnproof-report/\r\n.env\r\n"),
    ],
)
def test_git_ignores_the_reports_and_all_that_it_did(tmp_path, before, after):
    if before:
        (tmp_path / ".gitignore").write_bytes(before)
    assert (init(tmp_path), init(tmp_path, "--force")) == (0, 0)
    assert (tmp_path / ".gitignore").read_bytes() == after


def test_text_that_github_would_evaluate_is_refused(tmp_path):
    assert init(tmp_path, "--install", "./${{ secrets.KEY }}.whl") == 2
    assert not list(tmp_path.iterdir())


def test_the_example_is_what_init_writes():
    for name, text in starter_files(VENDORED_WHEEL).items():
        assert (EXAMPLE / name).read_text("utf-8") == text, "run scripts/refresh_examples.py"


def test_the_examples_report_is_what_compare_finds_today():
    def verdicts(report):
        return [(d["dialog_id"], t["actual"], t["verdict"]) for d in report["dialogs"] for t in d["turns"]]

    kept = json.loads((EXAMPLE / "report.json").read_text("utf-8"))
    fresh = compare_logs(EXAMPLE / "gt_dialogs.jsonl", EXAMPLE / "test_dialogs.jsonl")
    assert verdicts(kept) == verdicts(fresh), "run scripts/refresh_examples.py"
    assert kept["configuration"]["reference"] == "gt_dialogs.jsonl"
