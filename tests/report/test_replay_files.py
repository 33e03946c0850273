import csv
import html
import json
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.reports import (
    HOSTILE,
    NOTE,
    changed,
    changes_report,
    hostile_report,
    mixed_report,
    replay_report,
    turn,
)
from turnproof.messages.stored import codes_in
from turnproof.replay.baseline import baseline_turns, compare_with_baseline
from turnproof.report.replay import FILES, worst_turns, write_reports
from turnproof.report.table import escape_cell, unescape_cell


def read_rows(out):
    with (out / "turns.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_json_is_the_report_indented_and_readable(tmp_path):
    report = mixed_report()
    write_reports(report, tmp_path / "new")
    text = (tmp_path / "new/report.json").read_text("utf-8")
    assert json.loads(text) == {**report, "codes": codes_in(report)}
    assert text == json.dumps(json.loads(text), indent=2, ensure_ascii=False) + "\n"
    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == sorted(FILES)


def test_half_an_emoji_does_not_lose_the_report(tmp_path):
    write_reports(hostile_report("cut \ud83d"), tmp_path)
    assert json.loads((tmp_path / "report.json").read_bytes())["summary"] == "cut ?"
    assert read_rows(tmp_path)[0]["user"] == "cut ?"


def test_table_has_a_row_per_turn_and_room_for_labels(tmp_path):
    write_reports(mixed_report(), tmp_path)
    assert (tmp_path / "turns.csv").read_bytes().startswith(b"\xef\xbb\xbfdialog_id,turn,")
    rows = read_rows(tmp_path)
    assert [row["verdict"] for row in rows] == ["identical", "same", "error", "identical", "degraded"]
    assert {row["label"] for row in rows} == {""}
    assert (rows[2]["sem_sim"], rows[2]["error"]) == ("", "Timed out after 60 s")
    assert (rows[4]["actual"], rows[4]["reasons"]) == ("🙂 Вернём за 30 дней.", "3 дня became 30 дней")


@pytest.mark.parametrize("formula", ["=1+1", "+5 °C", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1"])
def test_no_cell_is_a_formula(tmp_path, formula):
    write_reports(hostile_report(formula), tmp_path)
    row = read_rows(tmp_path)[0]
    assert {row[name] for name in ("dialog_id", "user", "expected", "reasons")} == {"'" + formula}


def test_a_spreadsheet_that_splits_on_semicolons_finds_no_formula_either():
    assert escape_cell("a;=1+1\n=2\n- a list") == "a;'=1+1\n'=2\n- a list"


@given(st.text("'=+-@;\n\t\r aя", max_size=8))
def test_escaping_can_be_undone(text):
    assert unescape_cell(escape_cell(text)) == text


def test_junit_has_a_case_per_dialog(tmp_path):
    write_reports(mixed_report(), tmp_path)
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert {case.get("name"): [(child.tag, child.get("message")) for child in case] for case in suite} == {
        "sound": [],
        "broken": [("error", "Turn 1: Timed out after 60 s")],
        "refund": [("failure", "Turn 2: 3 дня became 30 дней")],
    }


def test_a_dialog_that_fails_on_its_mean_is_explained(tmp_path):
    dialogs = {"drift": [turn(1, "a", "b", similarity=0.82)]}
    report = replay_report(
        dialogs, conclusion="regression", degraded_dialogs=["drift"], configuration={"gate": "similarity"}
    )
    write_reports(report, tmp_path)
    assert ElementTree.parse(tmp_path / "junit.xml").find(".//failure").get("message").endswith("0.82")
    assert "similarity 0.82" in (tmp_path / "summary.md").read_text("utf-8")


def test_hostile_text_stays_text(tmp_path):
    write_reports(hostile_report(), tmp_path)
    failure = ElementTree.parse(tmp_path / "junit.xml").find(".//failure")
    assert HOSTILE[:50] in failure.text
    assert r"\x1b[2J\x00" in failure.text
    summary = (tmp_path / "summary.md").read_text("utf-8")
    assert not any(active in summary for active in ("<img", "[l](", "http://", " `a`", "\x1b", "\u202e"))
    assert "<img" not in (tmp_path / "report.html").read_text("utf-8")


def test_summary_stays_small(tmp_path):
    long = changed(1, "3 " + "да " * 5000, "4 " + "да " * 5000, "3", "4")
    write_reports(replay_report({f"d{index}": [long] for index in range(100)}), tmp_path)
    summary = (tmp_path / "summary.md").read_text("utf-8")
    assert len(summary) < 15_000
    assert "The rest are in report.html." in summary


def test_new_faults_come_before_known_ones_and_errors():
    dialogs = {
        "error": [turn(verdict="error", error="HTTP 500")],
        "known": [changed(1, "1", "2", "1", "2", similarity=0.1, change="still_degraded")],
        "close": [changed(1, "1", "2", "1", "2", similarity=0.9)],
        "far": [changed(1, "1", "2", "1", "2", similarity=0.5), turn(2)],
    }
    assert [name for name, _ in worst_turns(replay_report(dialogs), 9)] == ["far", "close", "known", "error"]


def summary_lines(report, out):
    write_reports(report, out)
    return list(filter(None, (out / "summary.md").read_text("utf-8").splitlines()))


def test_the_summary_leads_with_failing_changes_and_then_notes(tmp_path):
    assert summary_lines(changes_report(2), tmp_path)[2:7] == [
        "### What changed",
        "- 5 became 11, 2 turns",
        "- 5 became 10, 1 turn",
        "### Notes, which do not fail",
        "- no longer offers further help, 4 turns",
    ]


def test_a_change_that_the_baseline_had_comes_after_new_ones(tmp_path):
    known = [changed(n, "1", "2", "1", "2", change="still_degraded") for n in (1, 2)]
    report = replay_report({"d": [*known, changed(3, "1. a", "b", "1. a", "b", change="newly_degraded")]})
    before = replay_report(
        {"d": [*known, turn(3), changed(4, "7", "8", "7", "8"), changed(5, "7", "9", "7", "9")]}
    )
    report["dialogs"][0]["turns"] += [turn(4, "7"), turn(5, "7", "9", verdict="flaky")]
    report["baseline"] = compare_with_baseline(report["dialogs"], baseline_turns(before), "main")
    assert summary_lines(report, tmp_path)[2:8] == [
        "### Newly broken",
        r"- 1\. a became b, 1 turn",
        "### Fixed since the baseline",
        "- 7 became 8, 1 turn",
        "### Already broken in the baseline",
        "- 1 became 2, 2 turns",
    ]


@pytest.mark.parametrize(
    "text",
    ["@team", "#12", "o/r#12", "GH-12", "&12", ":+1:", ":white_check_mark:", "{+ new +}"],
)
def test_the_summary_names_nobody_and_links_nothing(tmp_path, text):
    """GitHub and GitLab look for these after Markdown has used up the backslashes."""
    shown = html.unescape(MarkdownIt().render("\n\n".join(summary_lines(hostile_report(text), tmp_path))))
    assert text not in shown
    assert f"<p>{text}</p>" in shown.replace("\u200b", "")


def test_the_summary_gives_gitlab_no_command_and_no_reference(tmp_path):
    lines = summary_lines(hostile_report("/merge !1 ~bug %next $2 ^alert#3, 95% sure"), tmp_path)
    assert lines[1] == r"\/merge \!1 \~bug \%next \$2 \^alert\#&#8203;3, 95% sure"


def test_a_change_stands_once_and_fails_only_as_a_reason_of_a_degraded_turn():
    bad = changed(1, "1", "2", "1", "2", notes=[NOTE, NOTE])
    slip = changed(2, "1", "3", "1", "3") | {"verdict": "flaky"}
    changes = replay_report({"a": [bad, slip], "b": [bad], "c": [turn(1, "a", "b", notes=[NOTE])]})["changes"]
    assert [(c["text"], c["fails"], [p["dialog_id"] for p in c["turns"]]) for c in changes] == [
        (NOTE["text"], False, ["a", "b", "c"]),
        ("1 became 2", True, ["a", "b"]),
        ("1 became 3", False, ["a"]),
    ]
