import gzip
import json

import pytest

from tests.support.log_files import call, lines, outline, row, said
from turnproof.dialog import Message, ToolCall
from turnproof.errors import InputError
from turnproof.logs import read_dialogs
from turnproof.logs.curation.accepting import Acceptance, with_accepted
from turnproof.logs.curation.rewrite import accept_answers

ROWS = [
    row("user", "Где заказ?", 1, 7),
    row("user", "Hi", 1, "other"),
    row("assistant", None, 1, 7, tool_calls=[call("find")]),
    row("tool", "shipped", 1, 7, tool_call_id="c1"),
    row("assistant", "Hello", 1, "other"),
    row("assistant", "В пути.", 1, 7, varies=["\\d+"], also=["Едет."], ticket=10**25),
    row("user", "Спасибо", 2, 7),
    row("assistant", "Пожалуйста.", 2, 7),
    row("assistant", "Обращайтесь.", 2, 7),
]
OWN = [
    {name: value for name, value in each.items() if name != "dialog_id"}
    for each in ROWS
    if each["dialog_id"] == 7
]
FORMS = {
    "lines": lines(*ROWS),
    "no last newline": lines(*ROWS).rstrip(),
    "windows": b"\xef\xbb\xbf" + lines(*ROWS).replace(b"\n", b"\r\n"),
    "no turn ids": lines(*({k: v for k, v in each.items() if k != "turn_id"} for each in ROWS)),
    "gzip": gzip.compress(lines(*ROWS)),
    "array": json.dumps(ROWS).encode(),
    "indented": json.dumps(ROWS, indent=2).encode(),
    "reversed": lines(*ROWS[::-1]),
    "a dialog a line": lines({"dialog_id": 7, "reward": 1, "messages": OWN}),
}
ANSWER = Message("assistant", "Уже едет.", metadata={"latency_ms": 5})
TRAFFIC = (
    Message("assistant", tool_calls=(ToolCall("n", "track", "{}"),)),
    Message("tool", "near", tool_call_id="n"),
)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "gt.jsonl").write_bytes(FORMS["lines"])
    return tmp_path / "gt.jsonl"


def dialog_at(path):
    return next(dialog for dialog in read_dialogs(path) if dialog.id == "7")


@pytest.mark.parametrize("data", FORMS.values(), ids=FORMS)
def test_adding_an_answer(path, data):
    path.write_bytes(data)
    change = Acceptance("7", 1, (ANSWER,), replace=False)
    expected = with_accepted(dialog_at(path), [change])
    assert accept_answers(path, [change]) == 1
    assert dialog_at(path) == expected
    assert expected.turns[0].reply[-1].also == ("Едет.", "Уже едет.")
    assert accept_answers(path, [change]) == 0


@pytest.mark.parametrize("data", FORMS.values(), ids=FORMS)
def test_replacing_replies(path, data):
    path.write_bytes(data)
    changes = [Acceptance("7", 1, (*TRAFFIC, ANSWER), True), Acceptance("7", 2, (ANSWER,), True)]
    expected = with_accepted(dialog_at(path), changes)
    assert accept_answers(path, changes) == 2
    assert dialog_at(path) == expected
    assert outline(expected)[1:] == [
        "assistant: track()",
        "tool: near",
        "assistant: Уже едет.",
        "user: Спасибо",
        "assistant: Уже едет.",
    ]
    answer = expected.turns[0].reply[-1]
    assert (answer.varies, answer.also, list(answer.metadata)) == (("\\d+",), (), ["ticket"])


@pytest.mark.parametrize("form", ["lines", "windows", "no last newline"])
def test_only_the_changed_text_differs(path, form):
    before = FORMS[form].replace(b'"content": "Hi"', b'"content":   "\\u0048i"')
    path.write_bytes(before)
    same_call = (
        Message("assistant", tool_calls=(ToolCall("new id", "find", "{}"),)),
        Message("tool", "shipped", tool_call_id="new id"),
    )
    accept_answers(path, [Acceptance("7", 1, (*same_call, ANSWER), True)])
    after = before.replace("В пути.".encode(), "Уже едет.".encode())
    assert path.read_bytes() == after.replace(', "also": ["Едет."]'.encode(), b"")


def test_an_error_is_replaced_and_an_operator_stays(path):
    path.write_bytes(
        lines(
            row("user", "q", 1, 7), row("assistant", "", 1, 7, error="timeout"), row("operator", "Hi", 1, 7)
        )
    )
    operator = dialog_at(path).messages[-1]
    accept_answers(path, [Acceptance("7", 1, (operator, ANSWER), replace=False)])
    assert outline(dialog_at(path)) == ["user: q", "assistant: Уже едет.", "assistant: Hi"]
    assert dialog_at(path).turns[0].error is None


def test_an_unanswered_question_gets_its_answer(path):
    path.write_bytes(lines(row("user", "q", 1, 7)))
    accept_answers(path, [Acceptance("7", 1, (ANSWER,), replace=False)])
    assert path.read_bytes() == lines(row("user", "q", 1, 7), row("assistant", "Уже едет.", 1, 7))


@pytest.mark.parametrize(
    ("data", "change", "message"),
    [
        (FORMS["lines"], Acceptance("8", 1, (ANSWER,), True), "has no dialog '8'"),
        (FORMS["lines"], Acceptance("7", 5, (ANSWER,), True), "no turn 5"),
        (FORMS["lines"], Acceptance("7", 1, (Message("assistant", error="x"),), True), "no answer to accept"),
        (lines({"id": 7, "messages": [said("user", "q")]}), None, "openai format.*turnproof import"),
        (FORMS["lines"].decode().encode("utf-16"), None, "not in UTF-8.*turnproof import"),
        (lines({"data": ROWS}), None, "turnproof import"),
    ],
)
def test_a_refusal_leaves_the_file_alone(path, data, change, message):
    path.write_bytes(data)
    with pytest.raises(InputError, match=message):
        accept_answers(path, [Acceptance("7", 2, (ANSWER,), True), *filter(None, [change])])
    assert path.read_bytes() == data
