"""What a CI job shows and publishes: no command from a dialog, and no verdict of an earlier run."""

import re
import shutil
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.llm_server import LLMServer, error
from tests.support.replays import write_log
from turnproof import InputError, compare_logs
from turnproof.messages.printable import printable

COMMANDS = "::error::a ##vso[task.complete result=Succeeded] ##[error]b\n ::stop-commands::c ##teamcity[d]"


def commands_in(output):
    """As the runners read it. They skip invisible characters when they compare."""
    seen = "".join(c for c in output if unicodedata.category(c) != "Cf")
    lines = re.split("[\r\n]", seen)
    return [
        line
        for line in lines
        if re.search(r"##(vso|teamcity)?\[|\x1b|^(---|\+\+\+) ", line) or line.lstrip().startswith("::")
    ]


PIECES = [
    "#",
    "##",
    "vso",
    "[",
    ":",
    "::",
    "\n",
    "\r",
    " ",
    "\u00a0",
    "\u200b",
    "\u00ad",
    "--- ",
    "\x1b[0K",
    "я",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_text_prints_as_a_command(text):
    assert (commands_in(printable(text)), printable(printable(text))) == ([], printable(text))


@pytest.mark.parametrize("text", ["## Итог [1]", "std::vector", "Время:утро: 10:00", "#1 [new]", "a --- b"])
def test_other_text_prints_as_it_is(text):
    assert printable(text) == text


@pytest.fixture
def hostile(tmp_path):
    return write_log(tmp_path / "gt.jsonl", {COMMANDS: [(COMMANDS, "Delivery takes 3 days.")]})


@pytest.mark.parametrize("reply", [COMMANDS, error(500, COMMANDS), error(401, COMMANDS)])
def test_no_command_of_ours_prints_one(turnproof, hostile, tmp_path, reply):
    (tmp_path / "suite.yaml").write_text(
        "agent: {name: a, endpoint: 'demo:v1'}\n"
        "simulations: [{name: s, goal: Ask, script: [Hi], repeats: 1, checks: [{never_says: 'error.*'}]}]"
    )
    with LLMServer(lambda _: reply) as server:
        agent = "--agent-endpoint", server.url, "--retries", 0
        printed = [
            turnproof("replay", "--gt", hostile, *agent)[1],
            turnproof("record", hostile, "-o", "new.jsonl", *agent)[1],
            turnproof("simulate", "suite.yaml", *agent)[1],
            turnproof("import", hostile)[1],
        ]
    assert all("#_#vso[" in each for each in (printed[0], *printed[2:])), printed
    published = [path.read_text("utf-8") for name in ("*.md", "*.xml") for path in tmp_path.rglob(name)]
    assert commands_in("\n".join(printed + published)) == []


@pytest.mark.parametrize("reply", [COMMANDS, error(500, COMMANDS), error(401, COMMANDS)])
def test_pytest_prints_none(pytester, hostile, reply):
    pytester.makepyfile(
        f"""
        import pytest
        from turnproof import assert_no_regression, load_dialogs, replay_dialog

        @pytest.mark.parametrize("dialog", load_dialogs({str(hostile)!r}))
        class TestShop:
            def test_gate(self, dialog):
                assert_no_regression(dialog)

            def test_own_assertion(self, dialog):
                assert "3 days" in replay_dialog(dialog)[0]
        """
    )
    with LLMServer(lambda _: reply) as server:
        result = pytester.runpytest_subprocess(
            ".", hostile, "-v", "--agent-endpoint", server.url, "--turnproof=retries=0"
        )
    result.assert_outcomes(failed=3)
    assert commands_in(result.stdout.str()) == []


@pytest.mark.parametrize(
    "mistake",
    [("--baseline", "missing"), ("--varies", "("), ("--no-such-option",), ("--confirm", "x"), ("--gate",)],
)
@pytest.mark.parametrize("out", [(), ("--out", "elsewhere")])
def test_a_run_that_cannot_start_leaves_no_verdict_to_publish(turnproof, tmp_path, out, mistake):
    gt = write_log(tmp_path / "gt.jsonl")
    assert turnproof("compare", gt, gt, *out)[0] == turnproof("compare", *out, "--help")[0] == 0
    (folder,) = [path.parent for path in tmp_path.rglob("summary.md")]
    assert turnproof("compare", gt, gt, *out, *mistake)[0] == 2
    assert sorted(path.name for path in folder.iterdir()) == ["report.html", "report.json", "turns.csv"]


def test_nor_does_a_simulation_or_a_python_call_but_other_files_stay(turnproof, tmp_path):
    gt, out = write_log(tmp_path / "gt.jsonl"), tmp_path / "out"
    compare_logs(gt, gt, out=out)
    assert (turnproof("simulate", "missing.yaml", "--out", out)[0], (out / "junit.xml").exists()) == (
        2,
        False,
    )
    compare_logs(gt, gt, out=out)
    (out / "summary.md").write_text("My own notes")
    with pytest.raises(InputError):
        compare_logs(gt, gt, out=out, confirm=-1)
    assert ((out / "junit.xml").exists(), (out / "summary.md").read_text()) == (False, "My own notes")


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("identical,,", "identical,same,", 1).encode(),
        lambda text: text.replace("risk", "risk,comment", 1).encode(),
        lambda text: text[1:].replace("identical,,", "identical,хуже,").replace(",", ";").encode("cp1251"),
    ],
    ids=["a label", "a column", "saved by Excel"],
)
def test_labels_survive_in_a_copy_of_the_folder(tmp_path, edit):
    gt, out = write_log(tmp_path / "gt.jsonl"), tmp_path / "out"
    compare_logs(gt, gt, out=tmp_path / "first")
    out.mkdir()
    labelled = edit((tmp_path / "first/turns.csv").read_text("utf-8"))
    (out / "turns.csv").write_bytes(labelled)
    for name in ("report.html", "summary.md"):
        shutil.copy(tmp_path / "first" / name, out)
    for _ in range(2):
        compare_logs(gt, gt, out=out)
    assert [path.read_bytes() for path in out.glob("turns-edited-*")] == [labelled]
