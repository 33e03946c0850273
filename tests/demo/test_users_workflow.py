"""The workflows that `init` writes: their syntax, and their jobs from a push to the comment."""

import json
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML

from tests.support.forges import COMMIT, TOKEN, GitHub, GitLab
from tests.support.llm_server import LLMServer
from tests.support.starter import shell
from turnproof import __version__
from turnproof.demo.pin import VENDORED_WHEEL
from turnproof.demo.starter_folder import WORKFLOWS, starter_files, write_files

NEVER_CANCELS = "    Never cancel orders.\n"
NEVER_MOVES = "    Never reschedule orders.\n"


def written(folder, ci):
    write_files(starter_files(VENDORED_WHEEL, ci=ci), folder, force=False)
    return folder / WORKFLOWS[ci]


def github_step(workflow, name):
    steps = YAML(typ="safe").load(workflow)["jobs"]["dialogs"]["steps"]
    return next(step for step in steps if step.get("name") == name)


@pytest.fixture(params=[GitHub, GitLab])
def forge(request, tmp_path):
    written(tmp_path / "checkout", request.param.name)
    with request.param(tmp_path / "checkout") as forge:
        yield forge


def instruct(forge, rule=""):
    suite = starter_files(VENDORED_WHEEL)["suite.yaml"].replace("  arguments:", f"{rule}  arguments:")
    (forge.checkout / "suite.yaml").write_text(suite, "utf-8")


def listed(comment, title):
    """The items under each heading of this title."""
    return "\n".join(part.split("\n\n")[0] for part in comment.split(f"### {title}\n\n")[1:])


@pytest.mark.actionlint
def test_githubs_passes_actionlint(tmp_path):
    lint = subprocess.run(["actionlint", written(tmp_path, "github")], capture_output=True, text=True)
    assert lint.returncode == 0, lint.stdout + lint.stderr


@pytest.mark.parametrize(("ci", "schema"), [("github", "github-workflows"), ("gitlab", "gitlab-ci")])
def test_each_fits_its_platforms_schema(tmp_path, ci, schema):
    command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", f"vendor.{schema}"]
    check = subprocess.run([*command, written(tmp_path, ci)], capture_output=True, text=True)
    assert check.returncode == 0, check.stdout + check.stderr


def test_on_github_only_the_job_without_a_checkout_can_write(tmp_path):
    workflow = YAML(typ="safe").load(written(tmp_path, "github"))
    assert workflow["permissions"] == {}
    assert {name: job["permissions"] for name, job in workflow["jobs"].items()} == {
        "dialogs": {"contents": "read", "actions": "read"},
        "comment": {"pull-requests": "write"},
    }
    assert "checkout" not in json.dumps(workflow["jobs"]["comment"])


@pytest.mark.forge
def test_one_comment_tells_what_broke_and_what_was_fixed_since_main(forge):
    instruct(forge, NEVER_CANCELS)
    assert forge.run("main").failed
    assert not forge.comments
    forge.start("main", fork=False)  # cancelled before it had a report
    forge.add_comment("a reviewer", "<!-- Turnproof -->\nA copy of its comment")
    forge.add_comment("bot", "Coverage is 80%")
    others = json.dumps(forge.comments)

    instruct(forge, NEVER_MOVES)
    pipeline = forge.run()
    assert pipeline.failed
    comment = forge.comments[2]["body"]
    newly, fixed = listed(comment, "Newly broken"), listed(comment, "Fixed since the baseline")
    assert ("- reschedule: " in newly, r"reschedule\_order" in newly, "- cancel: " in newly) == (
        True,
        True,
        False,
    )
    assert ("- cancel: 1 of 1 passed" in fixed, r"cancel\_order" in fixed) == (True, True)
    assert (COMMIT in comment, "### Metrics" in comment, TOKEN in pipeline.log) == (True, False, False)

    forge.add_comment("a reviewer", "Please fix")
    forge.add_comment("a reviewer", "Thanks")
    instruct(forge)
    assert not forge.run().failed
    comment = forge.comments[2]["body"]
    assert ("Newly broken" in comment, "Fixed since the baseline" in comment) == (False, True)
    assert (len(forge.comments), json.dumps(forge.comments[:2])) == (5, others)


@pytest.mark.forge
def test_a_fork_is_tested_and_writes_nothing(forge):
    forge.settings = {"TURNPROOF_URL": f"{forge.origin}/#/agents/shop", "TURNPROOF_TOKEN": "the-teams-token"}
    assert not forge.run("main", fork=True).failed
    instruct(forge, NEVER_CANCELS)
    pipeline = forge.run("main", fork=True)
    assert pipeline.failed
    assert [request for request in forge.seen if request.method != "GET"] == []
    on_the_runs_page = "".join(path.read_text("utf-8") for path in forge.checkout.parent.glob("summary-2.md"))
    assert "## Turnproof: regression" in on_the_runs_page + pipeline.log
    files = {name: text for artifact in pipeline.artifacts.values() for name, text in artifact.items()}
    junit = [ElementTree.fromstring(text) for name, text in files.items() if name.endswith("junit.xml")]
    assert [each.find(".//failure") is not None for each in junit] == [True, True]


@pytest.mark.forge
def test_only_main_is_published_and_no_outage_fails_the_job(forge):
    with LLMServer(lambda body: "Hello") as server:  # it answers, but not as Turnproof does
        forge.settings = {
            "TURNPROOF_URL": f"{server.origin}/#/agents/shop",
            "TURNPROOF_TOKEN": "the-teams-token",
        }
        forge.is_down = True
        assert (forge.run().failed, server.count) == (False, 0)
        pipeline = forge.run("main")
    assert (pipeline.failed, pipeline.log.count("was not published")) == (False, 2)
    sent = [(each.headers["Authorization"], each.body["commit"]) for each in server.seen]
    assert sent == [("Bearer the-teams-token", COMMIT)] * 2


@pytest.mark.forge
def test_a_run_that_wrote_nothing_replaces_the_last_verdict(forge):
    forge.add_comment("bot", "<!-- Turnproof -->\n## Turnproof: no regression")
    (forge.checkout / "suite.yaml").write_text("agent: [")
    assert forge.run().failed
    (comment,) = forge.comments
    assert (comment["body"].count("wrote no report"), "no regression" in comment["body"]) == (2, False)


@pytest.mark.parametrize("ci", WORKFLOWS)
def test_installs_the_committed_wheel_or_says_how_to_build_it(tmp_path, ci):
    workflow = written(tmp_path, ci)
    if ci == "github":
        script = github_step(workflow, "Install Turnproof")["run"]
    else:
        (script,) = YAML(typ="safe").load(workflow)["turnproof"]["before_script"]
    pip = {"PIP_TARGET": tmp_path / "site", "PIP_NO_INDEX": 1, "TURNPROOF_INSTALL": VENDORED_WHEEL}
    missing = shell(script, tmp_path, **pip)
    assert (missing.returncode, "pip wheel --no-deps" in missing.stdout) == (1, True)

    # An empty wheel of the right name: building the real one would need the network.
    info = f"turnproof-{__version__}.dist-info"
    (tmp_path / "vendor").mkdir()
    with zipfile.ZipFile(tmp_path / VENDORED_WHEEL, "w") as wheel:
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: turnproof\nVersion: {__version__}\n"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
    installed = shell(script, tmp_path, **pip)
    assert installed.returncode == 0, installed.stdout
    assert (tmp_path / "site" / info).is_dir()


def test_the_cache_key_changes_with_the_downloaded_models(tmp_path):
    workflow, home, output = written(tmp_path, "github"), tmp_path / "home", tmp_path / "output"
    script = github_step(workflow, "List the downloaded models")["run"]
    assert shell(script, tmp_path, HOME=home, GITHUB_OUTPUT=output).returncode == 0
    assert not output.exists()
    for model in ("models--a", "models--b"):
        snapshot = home / ".cache/huggingface/hub" / model / "snapshots/1a2b"
        snapshot.mkdir(parents=True)
        (snapshot / "model.safetensors").touch()
        shell(script, tmp_path, HOME=home, GITHUB_OUTPUT=output)
    first, second = output.read_text().splitlines()
    assert first != second
    assert first.startswith(f"key={github_step(workflow, 'Restore the models')['with']['restore-keys']}")
