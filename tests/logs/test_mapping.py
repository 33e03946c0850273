"""Paths, nested messages, and what any table or export needs before its rows are dialogs."""

import json

import pytest

from tests.support.log_files import exchanges, lines, read, row, said
from turnproof.errors import InputError
from turnproof.logs import parse_log

PAIRS = [("q1", "a1"), ("q2", "a2")]
COMMENTS = [
    {"by": {"kind": by}, "слова": text}
    for pair in PAIRS
    for by, text in zip(("client", "bot"), pair, strict=True)
]
CHAT = [said(each["by"]["kind"], each["слова"]) for each in COMMENTS]


def told(log):
    return {dialog.id: exchanges(dialog) for dialog in log.dialogs}


def table(*rows, **options):
    return parse_log("\n".join(rows).encode(), "t.csv", **options)


def quoted(value):
    return '"' + json.dumps(value).replace('"', '""') + '"'


@pytest.mark.parametrize(
    ("records", "columns"),
    [
        ([{"ref": "t", "log": COMMENTS}], "dialog_id=ref,messages=log,role=by.kind,content=слова"),
        ([{"ref": "t", "log": COMMENTS}], "dialog_id=ref,role=log[].by.kind,content=log[*].слова"),
        ([{"a": {"ref": "t", "log": json.dumps(CHAT)}}], "dialog_id=a.ref,messages=$.a.log"),
        ([{"all": [{"ref": "t", "log": CHAT}]}], "dialog_id=ref,messages=all[].log"),
        (
            [{"m": {"ref": "t", **each}} for each in COMMENTS],
            "dialog_id=m.ref,role=m.by.kind,content=m.слова",
        ),
        (
            [
                {"x": {"ref": "t"}, "in": json.dumps({"all": ["old", q]}), "out": [{"text": a}]}
                for q, a in PAIRS
            ],
            "dialog_id=x.ref,question=in.all[-1],answer=edited|out.0.text",
        ),
        ([{"ticket_id": "t", "history": CHAT}], None),
        ([{"id": "t", "chat": {"title": "x", "messages": CHAT}}], None),
        ([{"id": "t", "dialog": [{"sender": m["role"], "body": m["content"]} for m in CHAT]}], None),
        ([{"chat_id": "t", "turns": [{"user": q, "bot": a} for q, a in PAIRS]}], None),
        ([{"chat_id": "t", "event": message} for message in CHAT], None),
    ],
)
def test_paths_and_nested_messages(records, columns):
    assert told(read(*records, columns=columns)) == {"t": PAIRS}


def test_a_records_other_fields_are_its_dialogs():
    [dialog] = table("chat,rating,transcript", f"t,5,{quoted([said('note', 'rude'), *CHAT])}").dialogs
    assert (exchanges(dialog), dialog.metadata) == (PAIRS, {"rating": "5"})


def test_calls_that_are_listed_newest_first_go_by_their_start():
    calls = [
        {"chat": "t", "startTime": f"2025-03-04T10:0{n}:00Z", "in": {"q": q}, "out": a}
        for n, (q, a) in enumerate(PAIRS)
    ]
    assert told(read(*calls[::-1], columns="question=in.q,answer=out")) == {"t": PAIRS}


def test_a_path_that_finds_nothing_is_named():
    with pytest.raises(InputError, match=r"names 'in\.words', and there is no such column"):
        read({"in": {"text": "q"}, "out": "a"}, columns="question=in.words,answer=out")


def test_cells_that_hold_requests_and_responses():
    def request(count):
        return quoted(
            {
                "model": "m",
                "messages": [
                    said({"client": "user"}.get(m["role"], "assistant"), m["content"]) for m in CHAT[:count]
                ],
            }
        )

    def response(text):
        return quoted({"choices": [{"finish_reason": "stop", "message": said("assistant", text)}]})

    log = table("request,response", f"{request(1)},{response('a1')}", f"{request(3)},{response('a2')}")
    assert told(log) == {"1": PAIRS}


def test_a_column_of_histories_and_one_of_answers():
    assert told(table("chat,messages,response", f"t,{quoted([said('user', 'q1')])},a1")) == {"t": PAIRS[:1]}


def test_text_in_parts_and_pieces_and_an_agents_own_json():
    pieces, own = ["a", {"type": "bold", "text": "1"}], '{"answer":  "a2", "role": "user"}'
    log = table(
        "chat,question,answer",
        f"t,{quoted([{'type': 'text', 'text': 'q1'}])},{quoted(pieces)}",
        't,q2,"' + own.replace('"', '""') + '"',
    )
    assert told(log) == {"t": [("q1", "a1"), ("q2", own)]}


@pytest.mark.parametrize(
    ("header", "public", "private"),
    [
        ("public", "TRUE", "FALSE"),
        ("isPrivate", "0", "1"),
        ("internal", "", "yes"),
        ("Тип сообщения", "сообщение", "Внутренняя заметка"),
        ("visibility", "public", "internal"),
    ],
)
def test_private_notes_are_left_out(header, public, private):
    written = [("customer", "q1", public), ("agent", "offer no refund", private), ("agent", "a1", public)]
    for log in (
        table(f"ticket,role,text,{header}", *(",".join(("t", *each)) for each in written)),
        read({"id": "t", "messages": [said(role, text, **{header: mark}) for role, text, mark in written]}),
    ):
        assert (told(log), log.notes) == ({"t": PAIRS[:1]}, ["Left out private notes: 1"])


def test_a_mark_on_every_row_is_no_note_and_any_column_can_be_named():
    assert told(table("chat,role,text,public", "t,user,q1,false", "t,bot,a1,false")) == {"t": PAIRS[:1]}
    log = table("chat,role,text,hush", "t,user,q1,no", "t,bot,hm,yes", "t,bot,a1,no", columns="private=hush")
    assert told(log) == {"t": PAIRS[:1]}


@pytest.mark.parametrize(
    ("customer", "first", "second", "answer"),
    [
        ("end-user", "agent", "admin", "a2"),
        ("клиент", "оператор", "администратор", "a2"),
        ("end-user", "bot", "admin", ""),
        ("Contact", "bot", "User", ""),
    ],
)
def test_staff(customer, first, second, answer):
    log = table("chat,role,text", f"t,{customer},q1", f"t,{first},a1", f"t,{customer},q2", f"t,{second},a2")
    assert told(log) == {"t": [("q1", "a1"), ("q2", answer)]}


SAID = ["t,user,yes", "t,bot,a1", "t,user,yes", "t,bot,a2"]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("annotator_id", [f"{each},{who}" for each in SAID for who in "AB"]),
        ("Разметчик", [f"{each},{who}" for who in "ABC" for each in SAID]),
        ("utterance_id", [f"{each},{n}" for _ in "AB" for n, each in enumerate(SAID)]),
        ("checked by", [f"{each},{who}" for each in SAID for who in "AB"]),
    ],
)
def test_a_row_for_each_annotator(header, rows):
    log = table(f"chat,role,text,{header}", *rows)
    assert told(log) == {"t": [("yes", "a1"), ("yes", "a2")]}
    assert log.notes == [f"Left out repeated rows, as for each annotator: {len(rows) - 4}"]


def test_a_private_chat_is_no_note():
    log = table(
        "chat,role,text,type", "t,user,q1,private", "t,bot,a1,private", "g,user,q2,group", "g,bot,a2,group"
    )
    assert told(log) == {"t": PAIRS[:1], "g": PAIRS[1:]}


def test_parents_make_a_tree_unless_they_only_mark_replies():
    header = "chat,message_id,parent_message_id,role,text"
    tree = table(header, "t,1,,user,q1", "t,2,1,bot,old", "t,3,1,bot,a1", "t,4,3,user,q2", "t,5,4,bot,a2")
    replies = table(header, "t,1,,user,q1", "t,2,1,bot,a1", "t,3,,user,q2", "t,4,3,bot,a2")
    assert told(tree) == told(replies) == {"t": PAIRS}


def test_a_header_with_a_dot_is_no_path():
    assert told(table("No.,Asked,Told", "t,q1,a1", columns="dialog_id=no.,question=B,answer=C")) == {
        "t": PAIRS[:1]
    }


def test_what_was_really_said_twice_stays():
    log = table("chat,role,text,message_id", "t,user,hi,1", "t,user,hi,2", "t,bot,a1,3")
    assert told(log) == {"t": [("hi\nhi", "a1")]}


def month(name, ids, turns, number=None, time=None):
    roles = ("user", "assistant") * turns
    fields = {"timestamp": time} if time else {}
    return [
        row(role, f"{name}{own}{n}", number and number(n), own, dialog_metadata={"month": name}, **fields)
        for own in ids
        for n, role in enumerate(roles)
    ]


@pytest.mark.parametrize(
    "records",
    [
        month("jan", "xy", 2) + month("feb", "xy", 2),
        month("jan", "xy", 1, time="2025-01-04") + month("feb", "xy", 1, time="2025-02-04"),
        month("jan", "xy", 2, lambda n: n) + month("feb", "yx", 2, lambda n: n),
        month("jan", "xy", 1, lambda n: 1) + month("feb", "xy", 1, lambda n: 1),
    ],
)
def test_joined_logs_that_reuse_ids(records):
    log = read(*records)
    assert {d.id: (d.turns[0].user, d.metadata["month"]) for d in log.dialogs} == {
        "x": ("janx0", "jan"),
        "y": ("jany0", "jan"),
        "x#2": ("febx0", "feb"),
        "y#2": ("feby0", "feb"),
    }
    assert "Some ids stand for several dialogs" in log.notes[0]


def test_joined_tables_and_chats_that_reuse_ids():
    log = table("chat,question,answer", "x,q1,a1", "y,q,a", "chat,question,answer", "x,q2,a2")
    assert told(log) == {"x": PAIRS[:1], "y": [("q", "a")], "x#2": PAIRS[1:]}
    log = read(
        {"chat_id": "x", "messages": CHAT},
        {"chat_id": "x", "messages": [said("user", "q"), said("bot", "a")]},
    )
    assert told(log) == {"x": PAIRS, "x#2": [("q", "a")]}


def test_one_dialog_numbered_twice_is_refused():
    with pytest.raises(InputError, match="line 5: duplicate turn 0"):
        read(*month("jan", "x", 2, lambda n: n), *month("feb", "x", 2, lambda n: n))


def test_dialogs_that_take_turns_stay_whole_and_the_doubt_is_named():
    log = read(*month("a", "xy", 1), *month("b", "xy", 1))
    assert [len(dialog.turns) for dialog in log.dialogs] == [2, 2]
    assert "Ids come back after other dialogs" in log.notes[0]


def test_dialogs_that_went_on_within_minutes_are_not_taken_apart():
    rows = [f"{chat},2025-03-04 10:0{n},q{n},a{n}" for n, chat in enumerate("xxyyxy")]
    assert [len(dialog.turns) for dialog in table("chat,date,question,answer", *rows).dialogs] == [3, 3]


def test_a_dropped_dialog_does_not_hide_that_logs_were_joined():
    assert (
        len(read(*month("jan", "wxyz", 2), *month("feb", "wxy", 2), row("user", "hi", dialog="z")).dialogs)
        == 8
    )


def pairs(*said):
    return lines(*({"question": question, "answer": answer} for question, answer in said))


RAW = json.dumps({"object": "chat.completion", "choices": []})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pairs(("shop", "a"), ("shop", "b"), ("shop", "c")), "every question is the same, 'shop'"),
        (pairs(("user_17", "a"), ("user_18", "b")), "every question is an id, such as 'user_17'"),
        (pairs(("q1", ""), ("q2", "")), "there are no answers"),
        (lines(row("user", "q")), "there are no answers"),
        (lines(row("user", ""), row("assistant", "Hello")), "every question is empty"),
        (lines(row("user", "q"), row("assistant", RAW)), "raw API payloads"),
        (lines(row("user", str([said("user", "q")])), row("assistant", "a")), "raw API payloads"),
        (f"chat|role|text\n1|user|q\n1|bot|{RAW[:35]}".encode(), "raw API payloads"),
    ],
)
def test_what_does_not_look_like_dialogs_is_refused(data, cause):
    with pytest.raises(InputError, match=f"does not look like dialogs: .*{cause}"):
        parse_log(data, "log", guard="strict")
    assert parse_log(data, "log", guard="off").dialogs


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (
            b"dialog_id,role,content,note\n1,user,,Hi\n1,assistant, ,Hello",
            "'content' should hold the texts, and is empty",
        ),
        (
            b"question,answer,note\n,Hello,Hi\n,See you,Bye",
            "'question' should hold .* empty. The columns are",
        ),
        (lines({"messages": [said("user", " "), said("assistant", "")]}), "every question is empty"),
    ],
)
def test_a_log_with_no_texts_is_refused_by_every_command(data, cause):
    with pytest.raises(InputError, match=cause):
        parse_log(data, "log")


@pytest.mark.parametrize(
    "data",
    [
        pairs(("/start", "a"), ("/start", "b"), ("/start", "c")),
        pairs(("hi", "a"), ("hi", "a"), ("hi", "a")),
        pairs(("4471", "a"), ("4472", "b"), ("A-17", "c")),
        pairs(("q1", '{"answer": "a", "choices": ["x"], "role": "user"}'), ("q2", '[{"type": "card"}]')),
        b"chat,question,answer\n1,next,a\n1,next,b\n1,next,c",
        lines(
            *(
                {"messages": [said("system", f"task {n}"), said("user", "Go"), said("bot", str(n))]}
                for n in range(3)
            )
        ),
    ],
)
def test_sound_logs_pass_the_guard(data):
    assert parse_log(data, "log", guard="strict").dialogs


def test_outside_import_questions_need_no_answers_and_a_native_log_is_trusted():
    assert len(parse_log(pairs(("q1", ""), ("q2", "")), "log").dialogs) == 2
    assert read(row("user", "q"), row("assistant", RAW)).dialogs
    with pytest.raises(InputError, match="every question is the same"):
        parse_log(pairs(("shop", "a"), ("shop", "b"), ("shop", "c")), "log")
