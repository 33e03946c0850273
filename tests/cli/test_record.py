import pytest

from tests.support.llm_server import Fault, LLMServer, echo, error, last_user, tool_call
from tests.support.replays import read_rows, rows, write_log, write_rows
from turnproof import record as turnproof_record


@pytest.fixture
def scripts(tmp_path):
    return write_log(tmp_path / "scripts.jsonl", {"a": [("One",), ("Two",), ("Three",)]})


def said(path):
    return [(row["turn_id"], row.get("content")) for row in read_rows(path)]


RECORDED = [
    (n, text) for n, user in enumerate(("One", "Two", "Three"), 1) for text in (user, f"You said: {user}")
]


@pytest.mark.parametrize("numbered", [True, False])
def test_each_user_message_is_a_turn_and_the_recording_replays_unchanged(
    turnproof, scripts, tmp_path, numbered
):
    if not numbered:
        write_rows(scripts, [{**row, "turn_id": None} for row in read_rows(scripts)])
    with LLMServer() as server:
        assert turnproof("record", scripts, "--agent-endpoint", server.url, "-o", "gt.jsonl")[0] == 0
        assert [m["content"] for m in server.requests[1]["messages"]] == ["One", "You said: One", "Two"]
        assert turnproof("replay", "--gt", "gt.jsonl", "--agent-endpoint", server.url)[0] == 0
    assert said(tmp_path / "gt.jsonl") == RECORDED


def test_only_the_user_messages_of_a_full_log_are_used(turnproof, tmp_path):
    system = {"dialog_id": "ru", "turn_id": 0, "role": "system", "content": "Old"}
    with LLMServer() as server:
        log = write_rows(tmp_path / "log.jsonl", [system, *rows()[:4]])
        turnproof("record", log, "--agent-endpoint", server.url, "-o", "gt.jsonl")
    first, second = rows()[0]["content"], rows()[2]["content"]
    assert [m["content"] for m in server.requests[1]["messages"]] == [first, f"You said: {first}", second]


def test_a_reference_is_overwritten_only_when_told_and_an_input_never(turnproof, scripts, tmp_path):
    (tmp_path / "gt.jsonl").write_text("precious")
    with LLMServer() as server:
        record = ["record", scripts, "--agent-endpoint", server.url, "-o"]
        assert turnproof(*record, "gt.jsonl")[0] == turnproof(*record, "gt.jsonl", "--resume")[0] == 2
        assert turnproof(*record, scripts, "--force")[0] == 2
        assert (server.count, (tmp_path / "gt.jsonl").read_text()) == (0, "precious")
        assert turnproof(*record, "gt.jsonl", "--force")[0] == 0


def test_a_failed_turn_stops_its_dialog_and_resume_completes_it(turnproof, scripts, tmp_path):
    with LLMServer(lambda body: Fault.SERVER_ERROR if last_user(body) == "Two" else echo(body)) as server:
        record = ["record", scripts, "--agent-endpoint", server.url, "-o", "gt.jsonl", "--retries", 0]
        record += ["--samples", 1]
        assert turnproof(*record)[0] == 3
        server.handler = echo
        assert turnproof(*record, "--resume")[0] == 0
    assert [last_user(body) for body in server.requests] == ["One", "Two", "Two", "Three"]
    assert said(tmp_path / "gt.jsonl") == RECORDED


def test_the_suites_mocks_answer_tool_calls(turnproof, scripts, tmp_path):
    def handler(body):
        last = body["messages"][-1]
        return f"It is {last['content']}" if last["role"] == "tool" else tool_call("status", {})

    with LLMServer(handler) as server:
        (tmp_path / "suite.yaml").write_text(
            f"agent:\n  name: a\n  endpoint: {server.url}\n  instructions: Help.\n"
            "  tools:\n    - {name: status, sequence: [packed, sent, here]}\n"
        )
        assert turnproof("record", scripts, "--agent", "suite.yaml", "-o", "gt.jsonl")[0] == 0
        assert turnproof("replay", "--gt", "gt.jsonl", "--agent", "suite.yaml")[0] == 0
    answers = [text for _, text in said(tmp_path / "gt.jsonl") if text and text.startswith("It is")]
    assert answers == ["It is packed", "It is sent", "It is here"]


def test_the_journal_of_a_run_that_wrote_nothing_does_not_unlock_a_reference(turnproof, scripts, tmp_path):
    with LLMServer(lambda _: error(401, "Wrong key")) as server:
        record = ["record", scripts, "--agent-endpoint", server.url, "-o", "gt.jsonl"]
        assert turnproof(*record)[0] == 3
        before = write_log(tmp_path / "gt.jsonl").read_bytes()
        server.handler = echo
        assert (turnproof(*record, "--resume")[0], (tmp_path / "gt.jsonl").read_bytes()) == (2, before)


@pytest.mark.parametrize("answered", [1, 3], ids=["an answer fails", "a sample fails"])
def test_an_unfinished_recording_replaces_no_file_until_it_is_complete(
    turnproof, scripts, tmp_path, answered
):
    before = write_log(tmp_path / "gt.jsonl").read_bytes()
    with LLMServer(lambda body: echo(body) if server.count <= answered else Fault.SERVER_ERROR) as server:
        record = [
            "record",
            scripts,
            "--agent-endpoint",
            server.url,
            "-o",
            "gt.jsonl",
            "--force",
            "--retries",
            0,
        ]
        code, printed = turnproof(*record)
        assert (code, "is left as it was" in printed, (tmp_path / "gt.jsonl").read_bytes()) == (
            3,
            True,
            before,
        )
        server.handler = echo
        assert turnproof(*record, "--resume")[0] == 0
    assert said(tmp_path / "gt.jsonl") == RECORDED


@pytest.mark.parametrize("retries", [0, 1], ids=["resumed", "restarted"])
def test_the_answers_of_an_agent_that_keeps_history_come_from_one_conversation(
    scripts, tmp_path, quick_retries, retries
):
    tickets, failures = {}, ["Three"]

    def agent(messages, conversation_id):
        if messages[-1]["content"] in failures:
            raise RuntimeError(failures.pop())
        return f"Ticket {tickets.setdefault(conversation_id, len(tickets) + 1)}"

    for resume in (False, True)[: 2 - retries]:
        [dialog] = turnproof_record(
            scripts,
            tmp_path / "gt.jsonl",
            agent,
            keeps_history=True,
            samples=1,
            retries=retries,
            resume=resume,
        )
    assert [turn.answer for turn in dialog.turns] == ["Ticket 2"] * 3
