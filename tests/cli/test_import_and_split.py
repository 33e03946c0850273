import json
from pathlib import Path

import pytest

from turnproof.cli import main
from turnproof.logs import read_dialogs

PARTS = ("train", "validation", "test")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command beside chats.csv, whose dialog N is from March N, newest first."""
    monkeypatch.chdir(tmp_path)
    rows = [
        f"{day};{day:02}.03.2024 23:5{minute};{role};{role} {day}\n"
        for day in range(20, 0, -1)
        for minute, role in enumerate(["клиент", "бот", "клиент", "оператор"])
    ]
    Path("chats.csv").write_text("Выгрузка\nЧат;Дата;Кто;Текст\n" + "".join(rows), encoding="utf-8")

    def run(command):
        with pytest.raises(SystemExit) as end:
            main(command.split())
        return end.value.code, "".join(capsys.readouterr())

    return run


def days(path):
    return sorted(int(dialog.id) for dialog in read_dialogs(path))


def parts(folder="turnproof-report/split"):
    return [days(f"{folder}/{part}.jsonl") for part in PARTS]


def test_import_writes_the_native_format_and_a_summary(run):
    code, output = run("import chats.csv -o gt.jsonl")
    assert code == 0
    assert output.splitlines() == [
        "Wrote 20 dialogs, 40 turns to gt.jsonl, from the table format.",
        "  Operator messages, kept as history and not scored: 20",
        "  Turns with no answer to score: 20",
        "  Left out rows above the header: 1",
        "The first exchange, in dialog 20:",
        "  user:   клиент 20",
        "  agent:  бот 20",
    ]
    rows = [json.loads(line) for line in Path("gt.jsonl").read_bytes().splitlines()[:4]]
    assert [(row["turn_id"], row["role"], row.get("scored")) for row in rows] == [
        (1, "user", None),
        (1, "assistant", None),
        (2, "user", None),
        (2, "assistant", False),
    ]


def test_import_names_each_of_several_formats(run):
    Path("more.jsonl").write_text(
        "\n".join(json.dumps({"dialog_id": 1, "role": r, "content": "Hi"}) for r in ("user", "assistant"))
    )
    assert "from these formats: table, native.\n" in run("import chats.csv more.jsonl -o gt.jsonl")[1]


def test_import_selects_by_date_with_both_days_included(run):
    assert "Chose 3 of 20" in run("import chats.csv -o gt.jsonl --since 2024-03-05 --until 07.03.2024")[1]
    assert days("gt.jsonl") == [5, 6, 7]


def test_a_sample_follows_its_seed(run):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        run(f"import chats.csv -o {name} --sample 5 --seed {seed}")
    assert len(days("a")) == 5
    assert days("a") == days("b") != days("c")


def test_a_random_split_follows_its_seed_and_keeps_dialogs_whole(run):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert run(f"split chats.csv --out {name} --seed {seed}")[0] == 0
    assert parts("a") == parts("b") != parts("c")
    assert list(map(len, parts("a"))) == [14, 3, 3]
    assert sorted(day for part in parts("a") for day in part) == list(range(1, 21))
    assert {len(dialog.messages) for dialog in read_dialogs("a/test.jsonl")} == {4}


def test_a_split_by_date_tests_on_the_newest(run):
    run("split chats.csv --by date --ratios 0.98,0.01,0.01")
    assert parts() == [list(range(1, 19)), [19], [20]]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("import chats.csv -o out/test.jsonl", "out/test.jsonl"),
        ("split chats.csv --out out", "out/test.jsonl"),
    ],
)
def test_nothing_is_overwritten_without_force(run, command, output):
    Path("out").mkdir()
    Path(output).write_text("mine")
    code, message = run(command)
    assert (code, "--force" in message) == (2, True)
    assert [path.read_text() for path in Path("out").iterdir()] == ["mine"]
    assert run(f"{command} --force")[0] == 0
    assert days(output)


def test_an_ambiguous_date_asks_which_way(run):
    Path("us.csv").write_text("chat,date,question,answer\n1,01/02/2024,q,a\n2,02/01/2024,q,a\n")
    code, message = run("import us.csv -o gt.jsonl --since 2024-02-01")
    assert (code, "--month-first" in message) == (2, True)
    run("import us.csv -o gt.jsonl --since 2024-02-01 --month-first")
    assert days("gt.jsonl") == [2]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("import chats.csv -o chats.csv --force", "is an input"),
        ("import chats.csv --since 2030-01-01", "No dialog"),
        ("import chats.csv --since soon", "--since: cannot read the date"),
        ("import chats.csv --roles клиент=bot", "--roles: 'bot' is not one of"),
        ("import chats.csv --roles клиент=assistant", "no user messages"),
        ("split chats.csv --ratios 80,20", "three numbers"),
        ("split one.csv", "Too few dialogs"),
        ("split one.csv --by date", "has no timestamp"),
    ],
)
def test_bad_input_is_exit_2(run, command, message):
    Path("one.csv").write_text("question,answer\nq,a\n")
    code, output = run(command)
    assert code == 2
    assert message in output
    assert not Path("turnproof-report").exists()


def test_import_refuses_what_does_not_look_like_dialogs_unless_told_otherwise(run):
    Path("asked.csv").write_text("question,answer\nWhere is it?,\nAnd now?,\n")
    code, output = run("import asked.csv -o gt.jsonl")
    assert (code, Path("gt.jsonl").exists()) == (2, False)
    assert "there are no answers" in " ".join(output.split())
    assert run("import asked.csv -o gt.jsonl --as-is")[0] == 0
    assert days("gt.jsonl") == [1, 2]
