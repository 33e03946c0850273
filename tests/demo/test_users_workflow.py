import subprocess
import zipfile
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML

from tests.support.starter import shell
from turnproof import __version__
from turnproof.demo.pin import VENDORED_WHEEL
from turnproof.demo.starter_folder import WORKFLOW, starter_files, write_files


class Runner:
    """Runs the workflow's shell steps in a checkout that holds the starter."""

    def __init__(self, root):
        self.root = root
        write_files(starter_files(VENDORED_WHEEL), root, force=False)
        (self.job,) = YAML(typ="safe").load(root / WORKFLOW)["jobs"].values()
        self.steps = {step["name"]: step for step in self.job["steps"] if "name" in step}

    def run(self, name, **variables):
        workspace = {
            k: v.replace("${{ github.workspace }}", str(self.root)) for k, v in self.job["env"].items()
        }
        files = {"GITHUB_STEP_SUMMARY": self.root / "summary", "GITHUB_OUTPUT": self.root / "output"}
        folder = self.root / self.job["defaults"]["run"]["working-directory"]
        return shell(self.steps[name]["run"], folder, **workspace, **files, **variables)


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path)


@pytest.mark.actionlint
def test_passes_actionlint(runner):
    lint = subprocess.run(["actionlint", runner.root / WORKFLOW], capture_output=True, text=True)
    assert lint.returncode == 0, lint.stdout + lint.stderr


@pytest.mark.parametrize(
    ("release", "code", "headline"), [("v1", 0, ": no regression"), ("v2", 1, ": regression")]
)
def test_tests_the_suites_agent_and_leaves_reports(runner, release, code, headline):
    suite = runner.root / "suite.yaml"
    suite.write_text(suite.read_text("utf-8").replace("demo:v1", f"demo:{release}"), "utf-8")
    for name in ("Replay the dialogs", "Run the simulations"):
        step = runner.run(name)
        assert step.returncode == code, step.stdout
    assert runner.run("Publish the summary").returncode == 0
    assert headline in (runner.root / "summary").read_text("utf-8")
    for run in ("replay", "simulate"):
        folder = runner.root / "turnproof-report" / run
        assert bool(ElementTree.parse(folder / "junit.xml").findall(".//failure")) == bool(code)
        assert (folder / "report.html").exists()


def test_publishes_even_when_a_run_wrote_nothing(runner):
    assert all(step["if"] == "always()" for name, step in runner.steps.items() if name.startswith("Publish"))
    assert runner.run("Publish the summary").returncode == 0
    assert "wrote no report" in (runner.root / "summary").read_text()


def test_installs_the_committed_wheel_or_says_how_to_build_it(runner):
    pip = {"PIP_TARGET": runner.root / "site", "PIP_NO_INDEX": 1}
    missing = runner.run("Install Turnproof", **pip)
    assert (missing.returncode, "pip wheel --no-deps" in missing.stdout) == (1, True)

    # An empty wheel of the right name: building the real one would need the network.
    info = f"turnproof-{__version__}.dist-info"
    (runner.root / "vendor").mkdir()
    with zipfile.ZipFile(runner.root / VENDORED_WHEEL, "w") as wheel:
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: turnproof\nVersion: {__version__}\n"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
    installed = runner.run("Install Turnproof", **pip)
    assert installed.returncode == 0, installed.stdout
    assert (runner.root / "site" / info).is_dir()


def test_the_cache_key_changes_with_the_downloaded_models(runner):
    home, output = runner.root / "home", runner.root / "output"
    assert runner.run("List the downloaded models", HOME=home).returncode == 0
    assert not output.exists()
    for model in ("models--a", "models--b"):
        snapshot = home / ".cache/huggingface/hub" / model / "snapshots/1a2b"
        snapshot.mkdir(parents=True)
        (snapshot / "model.safetensors").touch()
        runner.run("List the downloaded models", HOME=home)
    first, second = output.read_text().splitlines()
    assert first != second
    assert first.startswith(f"key={runner.steps['Restore the models']['with']['restore-keys']}")
