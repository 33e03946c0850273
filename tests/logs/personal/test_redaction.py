import json
import re

import pytest

from benchmarks.domains import SHARED, read
from benchmarks.personal_labels import missed, tau_labelled
from turnproof.logs import read_log
from turnproof.logs.curation.personal.redaction import redact
from turnproof.wire.dialogs import dialog_from_json, dialog_from_messages, dialog_to_json

RECORD = {
    "name": {"first_name": "Mason", "last_name": "Okoro"},
    "address": {"address1": "763 Broadway", "address2": "Suite 135", "city": "Charlotte", "zip": "28236"},
    "email": "mason.okoro7301@example.com",
    "phone": 4155550132,
    "payment_methods": {"credit_card_9513926": {"last_four": "2478", "id": "credit_card_9513926"}},
    "note": json.dumps({"courier": "Иван Петров"}),
    "total": 2478.50,
}
CALL = {"id": "c1", "function": {"name": "get_user", "arguments": '{"user_id":"mason_okoro_9620"}'}}
ROW = {
    "dialog_id": "chat-mason_okoro_9620",
    "customer": {"name": "Mason Okoro", "contacts": ["+1 415 555 0132"]},
    "tags": ["Okoro"],
    "tools": [{"name": "get_user", "description": "Finds a user by id, such as 'sara_doe_496'."}],
    "messages": [
        {"role": "system", "content": "You are Anna. Customer: {'name': 'Mason Okoro', 'vip': True}"},
        {"role": "user", "content": "Where is order #W2378156? I'm mason_okoro_9620", "name": "mason_okoro"},
        {"role": "assistant", "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c1", "content": json.dumps(RECORD, indent=1)},
        {
            "role": "assistant",
            "content": "Mason, it goes to 763 Broadway, 28236. We charged card 9513926, ending in 2478.",
            "also": ["It is on its way, Mr Okoro."],
            "samples": ["We will call (415) 555-0132.", [{"role": "assistant", "tool_calls": [CALL]}]],
            "trace": {"mason.okoro7301@example.com": 1},
        },
    ],
}


@pytest.fixture(scope="module")
def row():
    return dialog_to_json(redact([dialog_from_json(ROW)], seed=lambda _: 1).dialogs[0])


def test_nothing_personal_stays_anywhere(row):
    personal = r"mason|okoro|9620|7301|763|Broadway|Suite 135|28236|555.?0132|9513926|2478\b(?!\.5)"
    assert re.findall(personal, json.dumps(row), re.IGNORECASE) == []
    assert "Петров" not in json.loads(json.loads(row["messages"][3]["content"])["note"])["courier"]


def test_calls_results_and_text_agree(row):
    _, question, asking, result, answer = row["messages"]
    record = json.loads(result["content"])
    first, last = record["name"].values()
    user = json.loads(asking["tool_calls"][0]["function"]["arguments"])["user_id"]
    ((key, card),) = record["payment_methods"].items()
    assert re.fullmatch(rf"{first}_{last}_\d{{4}}", user, re.IGNORECASE)
    assert question["content"] == f"Where is order #W2378156? I'm {user}"
    assert row["dialog_id"] == f"chat-{user}"
    assert record["email"].startswith(f"{first}.{last}".lower())
    assert key == card["id"]
    assert answer["content"] == (
        f"{first}, it goes to {record['address']['address1']}, {record['address']['zip']}. "
        f"We charged card {key.split('_')[-1]}, ending in {card['last_four']}."
    )
    assert answer["also"] == [f"It is on its way, Mr {last}."]
    assert re.sub(r"\D", "", answer["samples"][0]) == str(record["phone"])
    assert row["customer"]["name"] == f"{first} {last}"


def test_the_rest_keeps_its_spelling(row):
    system, _, _, result, _ = row["messages"]
    assert re.fullmatch(r"You are Anna\. Customer: \{'name': '\w+ \w+', 'vip': True\}", system["content"])
    assert result["content"] == json.dumps(json.loads(result["content"]), indent=1)
    assert '"city": "Charlotte"' in result["content"]
    assert '"total": 2478.5' in result["content"]
    assert row["tools"] == dialog_to_json(dialog_from_json(ROW))["tools"]


def test_counts_dialogs_by_kind():
    texts = ["Меня зовут Ольга, телефон 89164027735", "My name is Dana Whitfield", "Where is order 48217?"]
    dialogs = [
        dialog_from_messages([{"role": "user", "content": text}], str(n)) for n, text in enumerate(texts)
    ]
    result = redact(iter(dialogs))
    assert result.counts == {"name": 2, "phone": 1}
    assert result.summary.startswith("Replaced names in 2 dialogs, phones in 1 dialog.")
    assert result.dialogs[2] == dialogs[2]


def test_no_seed_or_other_dialog_tells_what_a_stand_in_replaced(turnproof, tmp_path):
    question = {"role": "user", "content": "89164027735"}
    lines = [
        json.dumps({"dialog_id": name, "messages": [question, {"role": "assistant", "content": name}]})
        for name in ("a", "b")
    ]
    (tmp_path / "log.jsonl").write_text("\n".join(lines))
    phones = {question["content"]}
    for out in ("1.jsonl", "2.jsonl"):
        assert turnproof("import", "log.jsonl", "--redact", "--seed", 7, "-o", out)[0] == 0
        dialogs = read_log(tmp_path / out).dialogs
        assert [dialog.id for dialog in dialogs] == ["a", "b"]
        phones |= {dialog.messages[0].content for dialog in dialogs}
    assert len(phones) == 5


ECHO = """
import json

DIALOGS = json.load(open("script.json"))


def agent(messages):
    said = [(m["role"], m.get("content") or "") for m in messages]
    for dialog in DIALOGS:
        if [(m["role"], m.get("content") or "") for m in dialog["messages"][: len(said)]] == said:
            return dialog["messages"][len(said)]
"""


@pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")
def test_redacted_tau_bench_dialogs_replay(turnproof, tmp_path):
    rows = read(SHARED / "dialogs/tau_airline.jsonl")[:12:2]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert turnproof("import", "log.jsonl", "--redact", "-o", "gt.jsonl")[0] == 0
    written = [dialog_to_json(dialog) for dialog in read_log(tmp_path / "gt.jsonl").dialogs]
    (tmp_path / "script.json").write_text(json.dumps(written))
    for old, new in zip(rows, written, strict=True):
        assert missed(tau_labelled(old), new) == ([], [])
        said = " ".join(m["content"] for m in new["messages"] if m["role"] == "user")
        calls = [call["function"] for message in new["messages"] for call in message.get("tool_calls", ())]
        assert all(json.loads(call["arguments"]).get("user_id", "") in said for call in calls)
    (tmp_path / "echo.py").write_text(ECHO)
    code, printed = turnproof(
        "replay",
        "--gt",
        "gt.jsonl",
        "--agent-endpoint",
        "python:echo:agent",
        "--system-prompt",
        "recorded",
        "--out",
        "out",
    )
    assert code == 0, printed
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert {turn["verdict"] for dialog in report["dialogs"] for turn in dialog["turns"]} == {"identical"}
