import json

import pytest

from tests.support.llm_server import LLMServer
from tests.support.log_files import call, lines, read, row, said
from tests.support.replays import read_rows
from turnproof.dialog import final_text
from turnproof.logs import Malformed, dialog_lines, parse_log, read_dialogs
from turnproof.logs.curation.rewrite import add_samples
from turnproof.wire.dialogs import dialog_from_json, dialog_to_json
from turnproof.wire.messages import read_samples

WITH_CALL = [
    said("assistant", "", tool_calls=[call("status", order=7)]),
    said("tool", "sent", tool_call_id="c1"),
    said("assistant", "Он уже в пути."),
]
SAMPLES = ["В пути.", "В пути.", WITH_CALL]


def sampled(samples=SAMPLES, dialog="d"):
    return [row("user", "Где заказ?", 1, dialog), row("assistant", "Едет.", 1, dialog, samples=samples)]


WHOLE = {
    "dialog_id": "d",
    "messages": [said("user", "Где заказ?"), said("assistant", "Едет.", samples=SAMPLES)],
}


@pytest.mark.parametrize("records", [sampled(), [WHOLE]])
def test_each_sample_is_a_whole_reply_and_equal_ones_are_kept(records):
    [dialog] = read(*records).dialogs
    samples = dialog.turns[0].samples
    assert [final_text(sample) for sample in samples] == ["В пути.", "В пути.", "Он уже в пути."]
    assert samples[2][0].tool_calls[0].name == "status"
    assert dialog_to_json(dialog)["messages"][1]["samples"] == SAMPLES
    assert parse_log(dialog_lines(dialog), "again").dialogs == [dialog]
    assert dialog_from_json(dialog_to_json(dialog)) == dialog


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        ("В пути.", "samples must be a list"),
        (5, "samples must be a list"),
        (["Yes", None], "entry 2 of samples: write it as a text or a list of messages"),
        ([said("assistant", "Yes")], "a text or a list of messages"),
        ([["Yes"]], "a message must be a JSON object"),
        ([[{"content": "Yes"}]], "role is missing"),
        ([[said("user", "Yes")]], "only the assistant's messages"),
        ([[said("assistant", "Yes", samples=["No"])]], "without samples"),
        ([[said("assistant", "", error="timeout")]], "an error, not an answer"),
        ([" "], "neither a text nor a tool call"),
        ([[]], "neither a text nor a tool call"),
    ],
)
def test_any_other_shape_is_the_logs_own_field(samples, cause):
    with pytest.raises(Malformed, match=cause):
        read_samples(samples)
    [dialog] = read(*sampled(samples)).dialogs
    assert (dialog.turns[0].samples, dialog_to_json(dialog)["messages"][1]["samples"]) == ((), samples)


@pytest.mark.parametrize("own", [5, {"n": 2}, [0.1, 0.2], []])
def test_adding_samples_keeps_the_logs_own_field(own, tmp_path):
    path = tmp_path / "gt.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in sampled(own)))
    add_samples(path, read_dialogs(path), {("d", 1): read_samples(["В пути."])})
    answer = read_rows(path)[1]
    assert (answer["samples"], answer["own_samples"]) == (["В пути."], own)


def test_on_other_messages_the_name_is_the_logs_own():
    [dialog] = read(row("user", "Send some", 1, samples=3), row("assistant", "Sent.", 1)).dialogs
    assert (dialog.turns[0].samples, dialog_to_json(dialog)["messages"][0]["samples"]) == ((), 3)


def test_samples_do_not_make_an_operators_log_a_bots():
    [dialog] = read(row("user", "Где заказ?", 1), row("operator", "Едет.", 1, samples=SAMPLES)).dialogs
    assert (dialog.turns[0].answer, len(dialog.turns[0].samples)) == ("Едет.", 3)


def test_a_tables_column_holds_them_as_json():
    table = 'question,answer,samples\nWhere?,Here.,"[""There."", ""Here.""]"\n'
    [turn] = parse_log(table.encode(), "log.csv").dialogs[0].turns
    assert [final_text(sample) for sample in turn.samples] == ["There.", "Here."]


def test_import_and_split_keep_them(turnproof, tmp_path):
    (tmp_path / "log.jsonl").write_bytes(lines(*(each for name in "abc" for each in sampled(dialog=name))))
    assert turnproof("import", "log.jsonl", "-o", "gt.jsonl")[0] == 0
    assert turnproof("split", "gt.jsonl", "--out", "parts")[0] == 0
    assert [read_rows(part)[1]["samples"] for part in (tmp_path / "parts").iterdir()] == [SAMPLES] * 3


def test_an_agent_never_sees_them(turnproof, tmp_path):
    (tmp_path / "gt.jsonl").write_bytes(lines(*sampled(), row("user", "А?", 2), row("assistant", "Едет.", 2)))
    with LLMServer(lambda _: "Едет.") as server:
        assert turnproof("replay", "--gt", "gt.jsonl", "--agent-endpoint", server.url)[0] == 0
    longest = max((body["messages"] for body in server.requests), key=len)
    assert longest == [said("user", "Где заказ?"), said("assistant", "Едет."), said("user", "А?")]
    assert len(read_dialogs(tmp_path / "gt.jsonl")[0].turns[0].samples) == 3


def test_the_logs_own_role_names_hold_inside_a_sample():
    [dialog] = read(*sampled([[said("Concierge", "В пути.")]]), roles="Concierge=assistant").dialogs
    assert final_text(dialog.turns[0].samples[0]) == "В пути."
