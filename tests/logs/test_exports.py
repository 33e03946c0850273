"""What other tools export, read unaided."""

import csv
import io
import json

import pytest

from tests.support.log_files import call, exchanges, lines, outline, read, said
from turnproof.errors import InputError
from turnproof.logs import parse_log, read_log

Q1, A1 = "Where is order 4471?", "It arrives on Friday."
Q2, A2 = "Can I change the address?", "Yes, until Thursday noon."
D1, D2 = [(Q1, A1), (Q2, A2)], [("Do you ship to Norway?", "Yes, in 5 days.")]
NOTE = "Two chargebacks, offer no refund."


def as_table(records):
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for record in records for name in record}))
    writer.writeheader()
    for record in records:
        writer.writerow({k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in record.items()})
    return text.getvalue().encode()


def told(log):
    return [exchanges(dialog) for dialog in log.dialogs]


def chat(pairs):
    return [
        said(role, text) for pair in pairs for role, text in zip(("user", "assistant"), pair, strict=True)
    ]


def completion(text, finish="stop"):
    return {
        "object": "chat.completion",
        "choices": [{"finish_reason": finish, "message": said("assistant", text)}],
    }


def spend(minute, session, pairs, **fields):
    return {
        "request_id": f"r{minute}",
        "call_type": "acompletion",
        "startTime": f"2025-03-04T10:0{minute}:00Z",
        "api_key": "hashed",
        "user": "default_user_id",
        "session_id": session,
        "messages": {},
        "proxy_server_request": {"messages": chat(pairs)[:-1]},
        "response": completion(pairs[-1][1]),
    } | fields


def run(minute, thread, pair, **fields):
    return {
        "id": f"r{minute}",
        "run_type": "chain",
        "start_time": f"2025-03-04T10:0{minute}:00",
        "session_id": "project",
        "extra": {"metadata": {"session_id": thread}},
        "inputs": {"question": pair[0]},
        "outputs": {"answer": pair[1]},
    } | fields


def trace(minute, session, pair):
    fields = {"id": f"t{minute}", "timestamp": f"2025-03-04T10:0{minute}:00Z", "sessionId": session}
    return fields | {"input": json.dumps(pair[0]), "output": json.dumps(pair[1]), "public": False}


def woot(minute, kind, sender, text, private="f"):
    fields = {"id": minute, "content": text, "conversation_id": 7, "message_type": kind, "private": private}
    return fields | {"sender_type": sender, "created_at": f"2025-03-04 10:0{minute}:00"}


def event(second, kind, text=None):
    return {"event": kind, "timestamp": 1741082400.5 + second, "text": text}


def dify(name, parent, pair, minute):
    fields = {"id": name, "conversation_id": "c", "parent_message_id": parent, "query": pair[0]}
    return fields | {"answer": pair[1], "created_at": 1741082400 + 60 * minute}


NIL = "00000000-0000-0000-0000-000000000000"
LANGCHAIN = [{"type": {"user": "human"}.get(m["role"], "ai"), "content": m["content"]} for m in chat(D1)]
EVENTS = [event(0, "session_started"), event(1, "user", Q1), event(2, "action"), event(3, "bot", A1)]
EVENTS += [event(4, "user", Q2), event(5, "bot", A2), event(6, "session_started")]
EVENTS += [event(7, "user", D2[0][0]), event(8, "bot", D2[0][1])]
COMMENTS = [
    {
        "id": n,
        "author_id": author,
        "public": text != NOTE,
        "body": text,
        "created_at": f"2025-03-04T10:0{n}:00Z",
    }
    for n, (author, text) in enumerate([(1, Q1), (2, NOTE), (2, A1), (1, Q2), (3, A2)])
]
ROWS = [
    ("litellm", [spend(3, "s2", D2), spend(2, "s1", D1), spend(1, "s1", D1[:1])], [D1, D2]),
    ("litellm", [spend(1, "new1", D1[:1]), spend(2, "new2", D1), spend(3, "new3", D2)], [D1, D2]),
    ("litellm", [spend(1, "s", D1, proxy_server_request={}, messages=chat(D1)[:-1])], [D1]),
    ("langsmith", [run(3, "s2", D2[0]), run(2, "s1", D1[1]), run(1, "s1", D1[0])], [D1, D2]),
    ("langsmith", [run(1, "s", D1[0], inputs={"messages": [["user", Q1]]})], [D1[:1]]),
    ("zendesk", [{"ticket_id": 7, **comment} for comment in COMMENTS], [D1]),
    ("n8n", [{"ID": 8.0 + n, "Session ID": "s", "Message": LANGCHAIN[n]} for n in (2, 3, 1, 0)], [D1]),
    ("langfuse", [trace(3, "s2", D2[0]), trace(2, "s1", D1[1]), trace(1, "s1", D1[0])], [D1, D2]),
    (
        "chatwoot",
        [
            *(woot(4, 0, "Contact", Q2), woot(5, 1, "User", A2), woot(6, 2, None, "Resolved by Sam")),
            *(woot(1, 0, "Contact", Q1), woot(2, 1, "User", NOTE, "t"), woot(3, 1, "User", A1)),
        ],
        [D1],
    ),
    (
        "chatwoot",
        [
            *(woot(1, "incoming", "Contact", Q1), woot(2, "outgoing", "AgentBot", A1)),
            *(woot(3, "incoming", "Contact", Q2), woot(4, "outgoing", "User", A2)),
        ],
        [[(Q1, A1), (Q2, "")]],
    ),
    ("n8n", [{"id": 8 + n, "session_id": "s", "message": LANGCHAIN[n]} for n in (2, 3, 1, 0)], [D1]),
    ("n8n", [{"sessionId": "s", "messages": [{"type": m["type"], "data": m} for m in LANGCHAIN]}], [D1]),
    ("rasa", [{"sender_id": "s", "events": EVENTS}], [D1, D2]),
    ("rasa", [{"sender_id": "s", **each} for each in EVENTS], [D1, D2]),
    (
        "rasa",
        [{"id": 1, "sender_id": "s", "type_name": e["event"], "data": json.dumps(e)} for e in EVENTS],
        [D1, D2],
    ),
    ("rasa", [{"id": 1, "sender_id": "s", "data": json.dumps(e)} for e in EVENTS], [D1, D2]),
    ("dify", [dify("c", "a", D1[1], 3), dify("b", "a", ("Old?", "No."), 2), dify("a", None, D1[0], 1)], [D1]),
    ("dify", [dify("a", None, (Q1, "No idea."), 1), dify("b", None, D1[0], 2)], [D1[:1]]),
    ("dify", [dify("a", NIL, D1[0], 1), dify("b", NIL, D1[1], 2)], [D1]),
    ("dify", [dify("a", None, D1[0], 1), dify("b", None, D1[1], 2)], [D1]),
    ("deepeval", [{"scenario": "s", "turns": chat(D1)}, {"scenario": "none yet", "turns": None}], [D1]),
    ("deepeval", [{"scenario": "s", "turns": [{"input": q, "actual_output": a} for q, a in D1]}], [D1]),
    ("deepeval", [{"input": Q1, "actualOutput": "No idea.", "expectedOutput": A1}], [D1[:1]]),
    ("ragas", [{"user_input": LANGCHAIN, "reference": "The address is changed."}], [D1]),
    ("ragas", [{"user_input": str(LANGCHAIN), "reference": "As pandas writes it."}], [D1]),
    ("ragas", [{"question": Q1, "contexts": ["x"], "answer": "No idea.", "ground_truth": A1}], [D1[:1]]),
]


@pytest.mark.parametrize("write", [lambda records: lines(*records), as_table], ids=["json", "csv"])
@pytest.mark.parametrize(("name", "records", "expected"), ROWS, ids=[name for name, *_ in ROWS])
def test_an_export_as_json_or_as_a_table(name, records, expected, write):
    log = parse_log(write(records), "export")
    assert (log.format, told(log)) == (name, expected)


@pytest.mark.parametrize(
    ("file", "expected", "note"),
    [
        ("litellm-spend-logs.json", [D1, D2], ""),
        ("langfuse-traces.csv", [D1, D2], ""),
        ("langsmith-runs.jsonl", [D1, D2], ""),
        ("zendesk-comments.csv", [D1], "private notes: 1"),
        ("chatwoot-api.json", [D1], "private notes: 1"),
        ("ragas-single.jsonl", [D1[:1], D2], "from 'reference', not 'response'"),
        ("openwebui-details.jsonl", [D1], "reasoning: 1"),
        ("openwebui-export.json", [D1], "regenerated or edited: 1"),
        ("dify-regenerated.json", [D1], "regenerated or edited: 1"),
        ("rasa-tracker.json", [D1], ""),
        ("deepeval-conversational.json", [D1], ""),
        ("deepeval-goldens.json", [D1[:1], D2], "from 'expected_output'"),
        ("openai-batch-joined.jsonl", [D1[:1], D2], ""),
        (
            "telegram-result.json",
            [
                [
                    ("/start", "Здравствуйте! Чем помочь?"),
                    ("Где заказ 4471?", "Заказ 4471 приедет в пятницу."),
                    ("Можно сменить адрес?", "Да, до четверга."),
                ]
            ],
            "service messages: 1",
        ),
    ],
)
def test_public_shapes(shared, file, expected, note):
    log = read_log(shared / "reported" / file, guard="strict")
    assert told(log) == expected
    assert note in " ".join(log.notes)


def test_litellm_calls_without_their_whole_text_are_counted():
    short = spend(2, "b", [(Q1, "It arr... (litellm_truncated skipped 900 chars) ...day.")])
    log = read(spend(1, "a", D2), short, spend(3, "c", D1, proxy_server_request={}, response={}))
    assert told(log) == [D2]
    assert [note.partition(" (")[0] for note in log.notes] == [
        "Left out calls whose text LiteLLM shortened or hid: 1",
        "Left out calls with no stored messages",
    ]
    assert log.dialogs[0].metadata.keys() <= {"timestamp", "model"}


def test_a_langsmith_run_with_a_model_and_a_tool_below_it():
    def model(minute, history, answer):
        kwargs = {"type": "ai", **answer}
        message = {"lc": 1, "id": ["langchain", "AIMessage"], "kwargs": kwargs}
        outputs = {"generations": [[{"text": answer["content"], "message": message}]]}
        return run(minute, "s", D1[0], run_type="llm", inputs={"messages": [history]}, outputs=outputs)

    asking = {"content": "", "tool_calls": [{"id": "c1", "name": "find", "args": {"order": 4471}}]}
    history = [
        LANGCHAIN[0],
        {"type": "ai", **asking},
        {"type": "tool", "content": "Friday", "tool_call_id": "c1"},
    ]
    tool = run(
        3, "s", D1[0], run_type="tool", name="find", inputs={"order": 4471}, outputs={"output": "Friday"}
    )
    children = [model(2, history[:1], asking), tool, model(4, history, {"content": A1})]
    [dialog] = read(run(1, "s", D1[0], child_runs=children)).dialogs
    assert outline(dialog) == [f"user: {Q1}", "assistant: find()", "tool: Friday", f"assistant: {A1}"]


def test_naming_a_known_formats_payloads_leaves_it_that_format():
    runs = [run(n, f"s{n}", pair, inputs={"messages": chat([pair])[:1]}) for n, pair in enumerate(D1)]
    assert told(read(*runs, columns="question=inputs,answer=outputs")) == [D1[:1], D1[1:]]


def test_tool_calls_of_ragas_and_n8n():
    calling = [LANGCHAIN[0], {"type": "ai", "content": "", "tool_calls": [{"name": "find", "args": {}}]}]
    calling += [{"type": "tool", "content": "Friday"}, LANGCHAIN[1]]
    for records in ([{"user_input": calling}], [{"session_id": "s", "message": each} for each in calling]):
        [dialog] = read(*records).dialogs
        assert outline(dialog) == [f"user: {Q1}", "assistant: find()", "tool: Friday", f"assistant: {A1}"]


def test_an_eval_set_says_which_answer_it_took_and_gives_the_other():
    samples = [
        {"user_input": Q1, "response": "No idea.", "reference": A1},
        {"user_input": Q2, "response": A2},
    ]
    log = read(*samples)
    assert told(log) == [D1[:1], D1[1:]]
    assert "from 'reference', not 'response'" in log.notes[0]
    assert log.notes[1] == "Where no answer is expected, 'response' is taken."
    assert told(read(*samples, columns="answer=response"))[0] == [(Q1, "No idea.")]
    assert "not 'ground_truth'" in read({"question": Q1, "answer": A1, "ground_truth": A2}).notes[0]


def test_a_failed_dify_answer_is_an_error_and_its_own_turn():
    log = read(
        {
            "has_more": True,
            "data": [dify("a", None, (Q1, ""), 1) | {"error": "quota"}, dify("b", "a", D1[1], 2)],
        }
    )
    assert [(turn.user, turn.error) for turn in log.dialogs[0].turns] == [(Q1, "quota"), (Q2, None)]
    assert "more pages" in log.notes[0]


@pytest.mark.parametrize(
    "about",
    [{}, {"requester": {"id": 1}}, {"users": [{"id": 1, "role": "end-user"}, {"id": 3, "role": "admin"}]}],
)
def test_zendesk_tickets(about):
    log = read({"id": 7, "comments": COMMENTS[::-1], **about})
    assert (log.format, log.dialogs[0].id, told(log)) == ("zendesk", "7", [D1])
    assert log.notes == ["Left out private notes: 1"]


def telegram(kind, peer, *written):
    messages = [
        {
            "type": "message",
            "date": f"2025-03-04T10:0{n}:00",
            "from": f"N{by}",
            "from_id": f"user{by}",
            "text": text,
        }
        for n, (by, text) in enumerate(written)
    ]
    return {"name": f"N{peer}", "type": kind, "id": peer, "messages": messages}


def test_a_telegram_account():
    bold = ["It arrives on ", {"type": "bold", "text": "Friday"}, "."]
    bot = telegram("bot_chat", 5, (1, Q1), (5, bold))
    customer = telegram("personal_chat", 6, (1, "Hello!"), (6, Q2), (1, A2))
    group = telegram("private_group", 7, (8, Q1), (9, A1))

    def account(*chats, **options):
        return read({"personal_information": {"user_id": 1}, "chats": {"list": list(chats)}}, **options)

    log = account(telegram("saved_messages", 1, (1, "milk")), bot, customer, group)
    assert (told(log), log.notes) == ([D1[:1]], ["Left out chats with no bot (see --roles): 3"])
    assert told(account(customer, group)) == [D1[1:]]
    assert told(account(customer, group, roles="N9=assistant")) == [D1[:1]]


def test_in_one_personal_telegram_chat_the_user_writes_first():
    log = read(telegram("personal_chat", 5, (1, Q1), (5, A1)))
    assert (told(log), log.notes) == ([D1[:1]], ["'N1' wrote first, and is read as the user (see --roles)."])


def test_a_telegram_message_in_blocks_and_one_that_the_export_could_not_read():
    def text(words, kind="plain"):
        return {"type": kind, "text": words}

    sentence = text([text("It arrives on "), text(text("Friday"), "bold"), text(".")], "concat")
    blocks = [
        text(text("Look it up."), "thinking"),
        text(sentence, "paragraph"),
        {"type": "divider"},
        {"type": "list", "items": [{"content": "text", "text": text(item)} for item in ("Hat", "Scarf")]},
        {"type": "table", "title": {"type": "empty"}, "rows": [{"cells": [{"text": text(c)} for c in "ab"]}]},
    ]
    export = telegram("personal_chat", 5, (1, Q1), (5, None))
    export["messages"][1]["rich_message"] = {"rtl": False, "part": False, "blocks": blocks}
    export["messages"].insert(0, {"id": 0, "type": "unsupported"})
    log = read(export)
    assert (log.format, told(log)) == ("telegram", [[(Q1, f"{A1}\nHat\nScarf\na | b")]])


def test_an_open_webui_answer_that_is_only_in_its_output():
    output = [
        {"type": kind, "content": [{"type": "output_text", "text": text}]}
        for kind, text in [("reasoning", "Look it up."), ("message", A1)]
    ]
    nodes = {"q": said("user", Q1), "a": said("assistant", "", parentId="q", output=output)}
    assert told(read({"chat": {"history": {"messages": nodes, "currentId": "a"}}})) == [D1[:1]]


def test_chatgpt_gives_the_branch_that_was_shown():
    def node(parent, role, *parts, kind="text", **fields):
        content = {"content_type": kind, "parts": parts}
        return {"parent": parent, "message": {"author": {"role": role}, "content": content, **fields}}

    mapping = {
        "root": {"parent": None, "message": None},
        "s": node("root", "system", "", metadata={"is_visually_hidden_from_conversation": True}),
        "q1": node("s", "user", {"content_type": "image_asset_pointer"}, Q1, kind="multimodal_text"),
        "think": node("q1", "assistant", kind="thoughts"),
        "search": node("think", "assistant", "order 4471", recipient="web"),
        "found": node("search", "tool", "Friday"),
        "a1": node("found", "assistant", f"{A1} \ue200cite\ue202turn0search0\ue201"),
        "q2": node("a1", "user", Q2),
        "a2": node("q2", "assistant", A2),
        "other": node("q2", "assistant", "No idea."),
    }
    log = read(
        {"id": "c", "title": "Order", "create_time": 1741082400.5, "mapping": mapping, "current_node": "a2"}
    )
    assert (log.format, told(log), len(log.dialogs[0].messages)) == ("chatgpt", [D1], 4)


def test_branches_of_open_webui_in_its_export_and_in_a_list():
    tree = [("q", None, "user", Q1), ("old", "q", "assistant", "No idea."), ("a", "q", "assistant", A1)]
    nodes = {name: said(role, text, id=name, parentId=parent) for name, parent, role, text in tree}
    assert told(read({"messages": list(nodes.values())})) == [D1[:1]]
    export = {
        "id": "c",
        "chat": {"params": {"system": "Help."}, "history": {"messages": nodes, "currentId": "old"}},
    }
    assert outline(read(export).dialogs[0]) == ["system: Help.", f"user: {Q1}", "assistant: No idea."]
    nodes["old"]["done"] = False
    assert not read(export).dialogs[0].turns[0].scored


def test_a_batch_pairs_its_results_by_custom_id():
    requests = [
        {"custom_id": name, "body": {"messages": [said("user", q)]}}
        for name, q in zip("abc", (Q1, Q2, "Hm?"), strict=True)
    ]
    results = [
        {"id": "x", "custom_id": "c", "response": {"status_code": 429, "body": {}}, "error": None},
        {
            "id": "y",
            "custom_id": "b",
            "response": {"status_code": 200, "body": completion(A2)},
            "error": None,
        },
        {
            "id": "z",
            "custom_id": "a",
            "response": {"status_code": 200, "body": completion(A1)},
            "error": None,
        },
    ]
    for records in (requests + results, results + requests):
        log = read(*records)
        assert ([d.id for d in log.dialogs], told(log)) == (["a", "b"], [D1[:1], D1[1:]])
        assert log.notes == ["Left out failed requests: 1"]
    with pytest.raises(InputError, match="join the batch's input file and its output: 3"):
        read(*results)


def span(*answers, **attributes):
    def message(role, text, **fields):
        return {"role": role, "parts": [{"type": "text", "content": text}], **fields}

    attributes["gen_ai.input.messages"] = [message("user", Q1)]
    attributes["gen_ai.output.messages"] = [message("assistant", a, finish_reason=end) for a, end in answers]
    return {"trace_id": "t", "span_id": "s", "attributes": attributes}


def test_output_messages_are_alternatives_and_the_first_whole_one_is_taken():
    log = read(span(("It arr", "length"), (A1, "stop"), ("On Friday.", "stop")))
    assert (told(log), log.notes) == ([D1[:1]], ["Left out alternative answers: 2"])


@pytest.mark.parametrize(
    "record",
    [
        span(("It arr", "length")),
        span(("It arr", "content_filter")),
        span(("It arr", None), **{"gen_ai.response.finish_reasons": ["length"]}),
        {"request": {"messages": [said("user", Q1)]}, "response": completion("It arr", "length")},
        {
            "request": {"messages": [said("user", Q1)]},
            "response": said("assistant", "It arr", stop_reason="max_tokens"),
        },
        {
            "request": {
                "messages": [
                    said("user", Q1),
                    said("assistant", None, tool_calls=[call("f")]),
                    said("tool", "ok"),
                ]
            },
            "response": completion("It arr", "length"),
        },
    ],
)
def test_an_answer_that_was_cut_off_is_no_reference(record):
    log = read(record)
    [turn] = log.dialogs[0].turns
    assert (turn.scored, turn.reply[-1].content) == (False, "It arr")
    assert log.notes == ["Left out answers that were cut off, which stay as history: 1"]


@pytest.mark.parametrize(
    ("metas", "is_partial"),
    [
        ([{"page": 1, "totalPages": 2}], True),
        ([{"page": 2, "totalPages": 2}], True),
        ([{"page": 1, "totalPages": 2}, {"page": 2, "totalPages": 2}], False),
        ([{"cursor": "abc"}], True),
        ([{"cursor": "abc"}, {"cursor": None}], False),
    ],
)
def test_a_langfuse_page_says_when_there_are_more(metas, is_partial):
    log = read(*({"data": [trace(n, "s", D1[n])], "meta": meta} for n, meta in enumerate(metas)))
    assert any("more pages" in note for note in log.notes) == is_partial


def test_a_langfuse_page_without_texts_says_how_to_ask_for_them():
    observation = {"id": "o", "traceId": "t", "type": "GENERATION", "startTime": "2025-03-04T10:00:00Z"}
    with pytest.raises(InputError, match="fields=core,basic,io"):
        read({"data": [observation], "meta": {}})
