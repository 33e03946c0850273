import io
import sys
from pathlib import Path

from tests.support.reports import changes_report, hostile_report, mixed_report
from turnproof.report import terminal


class Screen(io.StringIO):
    def isatty(self):
        return True


def test_a_replay_ends_with_its_changes_the_worst_turns_the_conclusion_and_the_path(capsys):
    terminal.show_replay(mixed_report(notes=["The server rejected seed."]), Path("out"))
    lines = capsys.readouterr().out.strip().splitlines()
    assert lines[:2] == ["What changed:", "  3 дня became 30 дней, 1 turn"]
    assert lines[3] == "degraded refund, turn 2: 3 дня became 30 дней"
    assert lines[-4:] == [
        "Regression. 1 of 5 turns are degraded.",
        "3 dialogs, 5 turns: 2 identical, 1 same, 1 error, 1 degraded.",
        "Note: The server rejected seed.",
        f"Report: {Path('out/report.html')}",
    ]


def test_failing_changes_lead_and_notes_follow_on_one_screen(capsys):
    terminal.show_replay(changes_report(12), Path("out"))
    lines = capsys.readouterr().out.strip().splitlines()
    assert lines[1:11] == [f"  5 became {n + 9}, {n} turns" for n in range(12, 2, -1)]
    assert lines[11:15] == [
        "  and 2 more in report.html",
        "",
        "Notes, which do not fail:",
        "  no longer offers further help, 79 turns",
    ]
    assert "  note     no longer offers further help" in lines
    assert len(lines) <= 35


def test_dialogs_cannot_drive_the_terminal(capsys):
    terminal.show_replay(hostile_report(), Path("out"))
    output = capsys.readouterr().out
    assert "[red]x[/red]" in output
    assert output.replace("\n", "").isprintable()


def test_a_log_that_cannot_hold_russian_still_gets_the_conclusion(monkeypatch):
    log = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", log)
    terminal.show_replay(mixed_report(), Path("out"))
    assert b"Regression." in log.buffer.getvalue()


def test_a_log_gets_plain_lines_and_only_now_and_then(capsys, monkeypatch):
    with terminal.progress(3, "Replaying") as advance:
        advance()
        advance()
        monkeypatch.setattr(terminal, "LOG_INTERVAL", 0)
        advance()
    assert capsys.readouterr().err == "Replaying: 3 of 3\n"


def test_a_terminal_gets_a_bar(monkeypatch):
    screen = Screen()
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    with terminal.progress(3, "[b]Replaying") as advance:
        advance()
    assert "[b]Replaying" in screen.getvalue()
    assert "1/3" in screen.getvalue()
