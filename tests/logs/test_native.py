import gzip
import json
import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.log_files import call, exchanges, lines, outline, read, row, said
from turnproof import limits, logs
from turnproof.dialog import Dialog, Message, Tool, ToolCall
from turnproof.errors import InputError
from turnproof.logs import parse_log
from turnproof.wire.building import dialog_field, numbered
from turnproof.wire.dialogs import dialog_from_json, dialog_from_messages, dialog_to_json, message_from_json
from turnproof.wire.messages import message_to_json

CLEAN = [
    row("user", "Какая погода в Москве?", 9, "007"),
    row("assistant", "В Москве сейчас +5°C, облачно.", 9, "007"),
    row("user", "А завтра?", 10, "007"),
    row("assistant", "Завтра будет дождь.", 10, "007"),
]
TEXT = lines(*CLEAN).decode()


def script(text):
    """Rows from "u1 a1": a role's first letter and a turn_id. Each row's text is its own word."""
    roles = {"u": "user", "a": "assistant", "s": "system"}
    return [row(roles[word[0]], word, int(word[1]) if word[1].isdigit() else None) for word in text.split()]


@pytest.mark.parametrize(
    ("rows", "turns"),
    [
        ("a0 u1 a1", {1: ("u1", "a1")}),
        ("a1hi u1 a1", {1: ("u1", "a1")}),
        ("u1 u1b a1", {1: ("u1\nu1b", "a1")}),
        ("u1 u2 a2", {2: ("u1\nu2", "a2")}),
        ("u1 a2 u3 a4", {1: ("u1", "a2"), 3: ("u3", "a4")}),
        ("s_ uA aA uB aB", {1: ("uA", "aA"), 2: ("uB", "aB")}),
        ("u1 a1 u2", {1: ("u1", "a1"), 2: ("u2", "")}),
        ("u1 a1 a1b", {1: ("u1", "a1\n\na1b")}),
        ("u2 a2 u1 a1", {1: ("u1", "a1"), 2: ("u2", "a2")}),
        ("a2b a2 u2 a1 u1", {1: ("u1", "a1"), 2: ("u2", "a2\n\na2b")}),
        ("a1 u1 a2 u2", {1: ("u1", "a1"), 2: ("u2", "a2")}),
        ("u1 u2 a1 a2", {1: ("u1", "a1"), 2: ("u2", "a2")}),
        ("a1 u1 a2 u2 a3", {1: ("u1", "a2"), 2: ("u2", "a3")}),
    ],
)
def test_ordinary_logs(rows, turns):
    [dialog] = read(*script(rows)).dialogs
    assert {turn.number: (turn.user, turn.answer) for turn in dialog.turns} == turns


@pytest.mark.parametrize("seed", range(20))
def test_rows_in_any_order_give_the_same_dialogs(seed):
    rows = []
    for dialog in ("a", "b"):
        rows.append(row("system", "Be brief.", dialog=dialog))
        for turn in range(1, 12):
            rows += [
                row("user", f"q{turn}", turn, dialog),
                row("assistant", None, turn, dialog, tool_calls=[call("find")]),
                row("tool", "found", turn, dialog, tool_call_id="c1"),
                row("assistant", f"a{turn}", turn, dialog),
            ]
    expected = read(*rows).dialogs
    random.Random(seed).shuffle(rows)
    assert sorted(read(*rows).dialogs, key=lambda dialog: dialog.id) == expected


def test_numbers_and_their_text_are_the_same_id():
    [dialog] = read(row("user", 4471, "1", 7), row(" Assistant", "ok", 1.0, "7")).dialogs
    assert (dialog.id, exchanges(dialog)) == ("7", [("4471", "ok")])


def test_errors_reasoning_and_unknown_fields():
    [dialog] = read(
        row("user", "q", simulation="cancel"),
        row("assistant", None, tool_calls=[{"function": {"name": "find", "arguments": {"id": 1}}}]),
        row("tool", "no such order", is_error=True),
        row("assistant", "<think>hm</think>Sorry.", reasoning_content="hm", latency_ms=5),
        row("user", "again"),
        {"dialog_id": "d", "role": "assistant", "error": "timeout"},
    ).dialogs
    _, asked, result, answer, *_ = dialog.messages
    assert asked.tool_calls == (ToolCall("call_1", "find", '{"id":1}'),)
    assert (result.tool_call_id, result.error) == ("call_1", "no such order")
    assert (answer.content, answer.metadata) == ("Sorry.", {"reasoning_content": "hm", "latency_ms": 5})
    assert dialog.turns[1].error == "timeout"
    assert dialog_field(dialog, "simulation") == "cancel"


GOOD = lines(*script("u1 a1"))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", ": the file is empty"),
        (b" \n\n", ": the file is empty"),
        (b"[]", ": the file is empty"),
        (GOOD + b'\n{"dialog_id": "d", \n' + GOOD, ", line 4: not valid JSON"),
        (b'{"dialog_id": "d"\n' + GOOD, ", line 1: not valid JSON"),
        (b"exported on Monday\n" + GOOD, ", line 1: not valid JSON"),
        (b"[\n" + GOOD.replace(b"\n", b",\n"), ", line 3: not valid JSON: the file ends"),
        (GOOD + b"[1]\n", ", line 3: each line must be a JSON object"),
        (GOOD + lines(row("wizard", "x", 2)), ", line 3: unknown role 'wizard'.*--roles"),
        (lines(said("user", "x")) + GOOD, ", line 1: dialog_id is missing"),
        (GOOD + lines({"dialog_id": "d", "content": "x"}), ", line 3: role is missing"),
        (GOOD + lines({"dialog_id": "d", "role": "user"}), ", line 3: content is missing"),
        (GOOD + lines(row("user", "x", "two")), ", line 3: turn_id must be a whole number"),
        (GOOD + lines(row("user", "x", 2, 10**30)), ", line 3: dialog_id must be text"),
        (GOOD + lines(row("assistant", "x", 1, also=[1])), ", line 3: also must be a list of texts"),
        (GOOD + lines(row("assistant", "", 1, tool_calls=[{}])), ", line 3: a tool call has no name"),
        (GOOD + GOOD, ", line 3: duplicate turn 1 in dialog 'd'; it is also on line 1"),
        (lines(*script("u1 a1 u2 a2 u1b a1b")), ", line 5: duplicate turn 1"),
        (lines(*script("u1 a1 a1")), ", line 3: duplicate of line 2"),
        (GOOD + lines({"dialog_id": "d", "messages": [said("user", "x")]}), ", line 3: duplicate dialog"),
        (lines({"dialog_id": "d", "messages": []}), ", line 1: dialog 'd' has no messages"),
        (gzip.compress(GOOD)[:-10], ": the gzip file is damaged"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), ", line 1: not text"),
    ],
)
def test_bad_input_names_file_line_and_cause(data, message):
    with pytest.raises(InputError, match=f"^gt.jsonl{message}"):
        parse_log(data, "gt.jsonl")


def test_a_missing_file_and_an_unknown_format(tmp_path):
    with pytest.raises(InputError, match=r"none\.jsonl: cannot be read"):
        logs.read_dialogs(tmp_path / "none.jsonl")
    with pytest.raises(InputError, match=r"unknown format 'xml'.*sharegpt"):
        read(*CLEAN, format="xml")


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-le"),
        TEXT.encode("cp1251"),
        TEXT.replace("\n", "\r\n\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.rstrip().encode(),
        b"".join(line.encode("utf-8-sig") for line in TEXT.splitlines(keepends=True)),
        gzip.compress(TEXT.encode()),
        json.dumps(CLEAN).encode(),
        json.dumps(CLEAN, indent=2).encode(),
        json.dumps(CLEAN, indent=0).encode(),
        json.dumps({"data": CLEAN}).encode(),
        "\n".join(json.dumps(record, indent=2) for record in CLEAN).encode(),
        lines(*({name.title(): value for name, value in record.items()} for record in CLEAN)),
    ],
    ids=range(15),
)
def test_a_file_as_people_save_it(data):
    assert parse_log(data, "log").dialogs == read(*CLEAN).dialogs


@pytest.mark.parametrize("text", ["😀😀😀🎉", "¯\\_(ツ)_/¯", "ё", "\u202eabc", "a\u2028b\x85c", "Ünï"])
def test_valid_utf8_is_never_taken_for_a_code_page(text):
    assert read(row("user", text)).dialogs[0].turns[0].user == text


def nested(depth):
    return lines(row("user", "q"))[:-2] + b', "x": ' + b"[" * depth + b"]" * depth + b"}\n"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (lambda: GOOD + nested(limits.MAX_NESTING), "line 3: JSON is nested deeper"),
        (lambda: GOOD + nested(100_000), "line 3: JSON is nested deeper"),
        (lambda: nested(100_000), "line 1: JSON is nested deeper"),
        (
            lambda: GOOD + lines(row("user", "x" * (limits.MAX_MESSAGE_CHARACTERS + 1))),
            "line 3: a message is",
        ),
        (
            lambda: lines(row("user", "x")) * (limits.MAX_DIALOG_MESSAGES + 5),
            "line 20001: dialog 'd' has more",
        ),
    ],
)
def test_limits(data, message):
    with pytest.raises(InputError, match=message):
        parse_log(data(), "log")


def test_nesting_up_to_the_limit_is_read():
    assert parse_log(nested(limits.MAX_NESTING - 1), "log").dialogs[0].turns[0].user == "q"


def test_a_gzip_bomb_is_refused():
    with pytest.raises(InputError, match="more than the limit of 1 MB"):
        parse_log(gzip.compress(b"\n" * 2**22), "log.gz", max_bytes=2**20)


def test_a_native_log_loads_no_other_format(tmp_path):
    (tmp_path / "log").write_bytes(GOOD)
    code = "import sys, turnproof.logs as l; l.read_dialogs(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path / "log"], text=True).split()
    assert {"python_calamine", "dateutil", "pydantic", "numpy", "turnproof.logs.formats.table"}.isdisjoint(
        loaded
    )


def test_plain_messages_make_a_dialog():
    dialog = dialog_from_messages([said("user", "q"), said("assistant", "a")])
    assert (dialog.id, outline(dialog)) == ("dialog", ["user: q", "assistant: a"])
    with pytest.raises(InputError, match="more than one dialog"):
        dialog_from_messages([row("user", "q", dialog="a"), row("user", "q", dialog="b")])


texts = st.text(max_size=12)
words = st.text("abcяю", min_size=1, max_size=4)
extras = st.dictionaries(
    words, st.none() | st.integers(-9, 9) | texts | st.lists(texts, max_size=2), max_size=2
)
answers = st.builds(
    Message,
    role=st.just("assistant"),
    content=texts,
    turn_id=st.none(),
    also=st.tuples(words) | st.just(()),
    varies=st.tuples(words) | st.just(()),
    scored=st.booleans(),
    error=st.none() | words,
    metadata=extras,
)


@st.composite
def dialogs(draw):
    messages = draw(st.lists(answers, max_size=1))
    for _ in range(draw(st.integers(1, 3))):
        messages += [Message("user", draw(texts))] * draw(st.integers(1, 2))
        if draw(st.booleans()):
            messages.append(Message("assistant", tool_calls=(ToolCall("c", draw(words), draw(texts)),)))
            messages.append(Message("tool", draw(texts), tool_call_id="c", error=draw(st.none() | words)))
        messages += draw(st.lists(answers, min_size=1, max_size=2))
    tools = draw(st.just(()) | st.tuples(st.builds(Tool, words, texts, extras)))
    dialog = Dialog(draw(words), tuple(messages), tools, draw(extras))
    return numbered(dialog) if draw(st.booleans()) else dialog


@given(st.lists(dialogs(), min_size=1, max_size=3, unique_by=lambda d: d.id), st.sampled_from(["a", "a.gz"]))
def test_both_forms_are_lossless(tmp_path_factory, written, name):
    path = tmp_path_factory.mktemp("log") / name
    logs.write_dialogs(path, written)
    assert logs.read_dialogs(path) == written
    assert read(*map(dialog_to_json, written)).dialogs == written
    assert [dialog_from_json(dialog_to_json(dialog)) for dialog in written] == written


@given(answers)
def test_a_message_survives_json(message):
    assert message_from_json(message_to_json(message)) == message


def test_real_dialogs_keep_their_own_fields(shared, tmp_path):
    dialogs = logs.read_dialogs(shared / "dialogs/tau_airline.jsonl")
    logs.write_dialogs(tmp_path / "out.jsonl", dialogs)
    assert logs.read_dialogs(tmp_path / "out.jsonl") == dialogs
    assert (len(dialogs), dialogs[0].metadata) == (200, {"simulation": "task-0", "reward": 0.0})


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(text, "cp1251") for text in ("нет", "ок", "Заказ №5", "iPhone есть?")]
    + [(text, "cp1252") for text in ("café", "£5 — ok", "€20", "Größe", "informação", "crème brûlée")],
)
def test_a_small_file_in_a_windows_encoding(text, encoding):
    data = f"dialog_id;role;content\n1;user;{text}\n1;bot;{text}\n".encode(encoding)
    log = parse_log(data, "log")
    assert log.dialogs[0].turns[0].answer == text
    assert f"Read as Windows-{encoding[2:]}" in log.notes[0]


@pytest.mark.parametrize("word", ["Да", "Спасибо Иван"])
def test_a_few_russian_words_among_english_ones(word):
    data = ("chat,role,text\n" + "1,user,Where is my order?\n" * 50 + f"1,bot,{word}").encode("cp1251")
    assert parse_log(data, "log").dialogs[0].turns[0].answer == word


@pytest.mark.parametrize("text", ["Где мой заказ?", "It’s a café"])
def test_one_damaged_byte_does_not_turn_utf8_into_a_code_page(text):
    with pytest.raises(InputError, match="log, line 3: not text in a known encoding"):
        parse_log(f"chat,role,text\n1,user,{text}\n1,bot,".encode() + b"\xff ok", "log")


def test_a_byte_that_fits_no_encoding_is_named_by_its_line():
    data = "dialog_id;role;content\n1;user;Ищете заказ?\n1;bot;Он сейчас в пути\n".encode()
    with pytest.raises(InputError, match="log, line 3: not text in a known encoding"):
        parse_log(data.replace("у".encode(), b"\xd1"), "log")
