import json
import random
import re
from pathlib import Path

import numpy as np
import pytest

from benchmarks import choosing, corpus
from turnproof import InputError, import_logs, load_dialogs
from turnproof.logs.curation import duplicates, picking, topics
from turnproof.logs.curation.subjects import Subject
from turnproof.wire.dialogs import dialog_from_json


def record(
    name, question="Where is my order?", answer="It arrives tomorrow.", tool=None, result="ok", **fields
):
    call = [
        {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": tool, "arguments": "{}"}}]},
        {"role": "tool", "tool_call_id": "c", "content": result},
    ]
    said = [{"role": "user", "content": question}, *(call if tool else [])]
    return {"dialog_id": name, **fields, "messages": [*said, {"role": "assistant", "content": answer}]}


@pytest.fixture
def write(tmp_path):
    def write(*records, name="log.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(each) + "\n" for each in records))
        return tmp_path / name

    return write


def ids(result):
    return [dialog.id for dialog in result.dialogs]


def test_files_in_different_formats_become_one_log_whose_ids_differ(write, tmp_path):
    (tmp_path / "feb.csv").write_text("chat,question,answer\n1,Second?,Yes\n1#2,Third?,Yes\n9,Fourth?,Yes\n")
    files = [write(record("1", "First?")), tmp_path / "feb.csv"]
    result = import_logs(files, out=tmp_path / "gt.jsonl")
    written = {dialog.id: dialog.turns[0].user for dialog in load_dialogs(tmp_path / "gt.jsonl")}
    assert written == {"1": "First?", "1#2": "Second?", "1#2#2": "Third?", "9": "Fourth?"}
    assert result.formats == ["native", "table"]
    with pytest.raises(InputError, match="is an input"):
        import_logs(files, out=files[1], force=True)


FIELDS = [
    record("a", reward=1.0, meta={"channel": "Web", "scores": [{"v": 2}, {"v": 5}]}, done=True, code="007"),
    record(
        "b", reward=0, meta='{"channel": "phone"}', done=False, code=7, tags=["vip", "late"], tool="refund"
    ),
    record("c", reward="0,5", done=None, **{"http.status": 200}),
]


@pytest.mark.parametrize(
    ("conditions", "kept"),
    [
        (["reward=1"], "a"),
        (["Reward == 1.00"], "a"),
        (["reward=0.5"], "c"),
        (["reward=5E-01", "reward=１"], "ac"),
        (["reward>=0,5"], "ac"),
        (["reward>0", "reward<1"], "c"),
        (["reward=0", "reward=1"], "ab"),
        (["reward!=0", "reward!=1"], "c"),
        (["meta.channel=web"], "a"),
        (["meta.channel=phone"], "b"),
        (["meta.channel!=web"], "bc"),
        (["meta.channel="], "c"),
        (["dialog_metadata.meta.scores.v>4"], "a"),
        (["http.status=200"], "c"),
        (["done=true"], "a"),
        (["done=нет"], "b"),
        (["done=null"], "c"),
        (["code=007"], "a"),
        (["code=7"], "b"),
        (["tags=late"], "b"),
        (["dialog_id=c"], "c"),
        (["tool_calls.function.name=refund"], "b"),
    ],
)
def test_where(write, conditions, kept):
    assert ids(import_logs(write(*FIELDS), where=conditions)) == list(kept)


def test_where_reads_a_tables_column_on_any_row(tmp_path):
    rows = "1;клиент;Где заказ?;\n1;бот;В пути;5\n2;клиент;Алло;\n2;бот;Слушаю;2\n"
    (tmp_path / "chats.csv").write_text("Чат;Кто;Текст;Оценка клиента\n" + rows, encoding="utf-8")
    assert ids(import_logs(tmp_path / "chats.csv", where="оценка клиента=5")) == ["1"]


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        (["rewrd=1"], "no dialog has the field 'rewrd'. There are: reward, "),
        (["channel!=web"], "no dialog has the field 'channel'. There are: meta.channel, "),
        (["reward=2"], "no dialog has 'reward=2'. Its commonest values: 1.0, 0, '0,5'."),
        (["reward=1", "done=false"], "all of the conditions"),
        (["reward"], "FIELD=VALUE"),
        (["reward>high"], "needs a number"),
    ],
)
def test_a_condition_that_selects_nothing_says_why(write, tmp_path, conditions, message):
    with pytest.raises(InputError, match=message):
        import_logs(write(*FIELDS), where=conditions, out=tmp_path / "gt.jsonl")
    assert not (tmp_path / "gt.jsonl").exists()


TERMS = (
    "Money goes back to the card that paid, within ten working days, and we email a receipt for your records."
)
REFUND = {"question": "I want a refund for order 4471, the kettle leaks.", "tool": "refund", "reward": 1}
REFUND["answer"] = f"Thanks, Anna. The refund of $40 for order 4471 is approved, ticket RF20931. {TERMS}"
RETURN = {
    "question": "Как вернуть чайник из заказа 4471?",
    "answer": "Анна, чайник можно сдать в пункте выдачи.",
}


def changed(fields, *replacements, **others):
    for old, new in replacements:
        fields = {k: v.replace(old, new) if isinstance(v, str) else v for k, v in fields.items()}
    return fields | others


@pytest.mark.parametrize(
    ("first", "second", "is_duplicate"),
    [
        (REFUND, changed(REFUND, created="yesterday", reward=1.0), True),
        (REFUND, changed(REFUND, ("4471", "5520"), ("Anna", "Tom"), ("RF20931", "RF77120")), True),
        (
            REFUND,
            changed(REFUND, question="hello, i want a REFUND for order 4471 - the kettle leaks!! thanks"),
            True,
        ),
        (REFUND, changed(REFUND, ("leaks", "leaks badly"), ("receipt", "full receipt")), True),
        (
            RETURN,
            changed(RETURN, ("Как", "Здравствуйте! Подскажите, как"), ("Анна", "Пётр"), ("44", "9")),
            True,
        ),
        (REFUND, changed(REFUND, tool="voucher"), False),
        (REFUND, changed(REFUND, tool=None), False),
        (REFUND, changed(REFUND, result="Error: too late"), False),
        (REFUND, changed(REFUND, reward=0), False),
        (REFUND, changed(REFUND, meta={"csat": 1}), False),
        (REFUND, changed(REFUND, ("approved", "denied")), False),
        (REFUND, changed(REFUND, ("is approved", "isn't approved")), False),
        (REFUND, changed(REFUND, ("$40", "$20")), False),
        (REFUND, changed(REFUND, question="Has anyone looked at my complaint?"), False),
        (RETURN, changed(RETURN, ("можно", "нельзя")), False),
        (changed(RETURN, answer="Да, конечно."), changed(RETURN, answer="Нет."), False),
    ],
)
def test_dedupe(write, first, second, is_duplicate):
    log = write(record("a", **first), record("b", **second), record("c", **second))
    assert ids(import_logs(log, dedupe=True)) == (["a"] if is_duplicate else ["a", "b"])


def test_one_question_with_many_outcomes_is_not_compared_each_with_each(monkeypatch):
    compared, say_the_same = [], duplicates._say_the_same
    monkeypatch.setattr(duplicates, "_say_the_same", lambda *two: compared.append(1) or say_the_same(*two))
    dialogs = [dialog_from_json(record(str(n), answer=f"It costs {n % 500} euros.")) for n in range(1000)]
    assert list(duplicates.without_duplicates(dialogs)) == dialogs[:500]
    assert len(compared) < 2 * len(dialogs)


RARE = {
    "fire": record("fire", "The kettle caught fire and burnt my kitchen."),
    "tool": record("tool", corpus.question(0, 0), tool="call_courier"),
    "spanish": record("spanish", "Hola, ¿dónde está el paquete que compré para mi madre?"),
}


def shop(count):
    """Three topics in each of two languages, and three dialogs like no other."""
    return [*(record(f"d{n}", corpus.question(n, 0)) for n in range(count)), *RARE.values()]


def test_a_pick_covers_the_rare_and_tags_each_dialog_with_its_topic(write, tmp_path):
    result = import_logs(write(*shop(60)), pick=9, out=tmp_path / "gt.jsonl")
    assert len(result.dialogs) == 9
    assert set(RARE) <= set(ids(result))
    assert {kind: each.missed for kind, each in result.coverage.items()} == {
        "tools": [],
        "languages": [],
        "topics": [],
    }
    tags = {dialog.turns[0].user[:12]: dialog.tags for dialog in load_dialogs(tmp_path / "gt.jsonl")}
    assert tags["Как вернуть "] == ("вернуть-товар",)
    assert tags["Can I change"] == ("delivery-address",)


def test_a_pick_follows_its_seed_and_not_the_order_of_the_file(write):
    log, backwards = write(*shop(60)), write(*reversed(shop(60)), name="backwards.jsonl")
    picks = [
        sorted(ids(import_logs(*each[:1], pick=9, seed=each[1])))
        for each in ((log, 1), (backwards, 1), (log, 2))
    ]
    assert picks[0] == picks[1] != picks[2]


def test_the_summary_names_what_is_not_covered(turnproof, write):
    log = write(*shop(12), record("failed", tool="close_account", reward=0))
    code, output = turnproof("import", log, "--where", "reward!=0", "--pick", 2)
    assert code == 0
    assert "Tools covered: 1 of 2 (call_courier)\n  Tools not covered: close_account" in output
    assert "Languages covered: 2 of 3" in output
    assert "Topics not covered: " in output


def test_a_pick_takes_no_dialog_without_an_answer_and_keeps_a_logs_own_tags(write):
    silent = {"dialog_id": "silent", "messages": [{"role": "user", "content": "Anyone there?"}]}
    log = write(silent, record("a", tags=["vip"]), record("b", "?", tags={"env": "prod"}))
    first, second = import_logs(log, pick=5).dialogs
    assert first.tags == ("vip", "order")
    assert (second.tags, second.metadata["own_tags"]) == (("other",), {"env": "prod"})


def test_a_large_log_is_shortlisted_with_its_rare_dialogs():
    records = [*shop(3000), record("fire again", "My kettle is on fire, and the kitchen too.")]
    shortlist = picking.shortlist([Subject.of(dialog_from_json(each)) for each in records], 10)
    names = {records[index]["dialog_id"] for index in shortlist}
    assert len(names) == 600
    assert {"tool", "spanish"} <= names
    assert names & {"fire", "fire again"}


def test_dialogs_beyond_the_landmarks_join_the_nearest_topic(write, monkeypatch):
    monkeypatch.setattr(topics, "LANDMARKS", 40)
    monkeypatch.setattr(picking, "LANDMARKS", 40)
    dialogs = import_logs(write(*shop(60)[:60]), pick=60).dialogs
    assert len({(dialog.turns[0].user[:12], dialog.tags) for dialog in dialogs}) == 6


@pytest.mark.parametrize("seed", range(5))
def test_clusters_are_those_of_plain_average_linkage(seed):
    points = np.random.default_rng(seed).normal(size=(random.Random(seed).randint(1, 30), 5))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    similarity, groups = points @ points.T, [[index] for index in range(len(points))]
    while pairs := [(similarity[np.ix_(a, b)].mean(), a, b) for a in groups for b in groups if a < b]:
        mean, a, b = max(pairs)
        if mean < topics.SAME_TOPIC:
            break
        groups = [group for group in groups if group not in (a, b)] + [sorted(a + b)]
    assert sorted(map(sorted, topics.clusters(similarity))) == sorted(groups)


def test_with_redact_neither_the_file_nor_its_tags_nor_the_summary_name_anyone(turnproof, write, tmp_path):
    asked = {
        "mia_li_3668": "my name is mia li, mail mia.li3818@example.com, cancel the flight",
        "2": "Kowalski here. I am Tom Kowalski, and my router is broken. Call +1 415 555 2671.",
        "3": "меня зовут роза ветрова, телефон 8 951 730 14 88, верните деньги",
    }
    log = write(*(record(name, text, mail="mia.li3818@example.com") for name, text in asked.items()))
    for option, value, expected in (("--pick", 1, 0), ("--pick", 3, 0), ("--where", "mail=nobody", 2)):
        code, output = turnproof("import", log, "--redact", option, value, "-o", f"gt{value}")
        shown = output + "".join(path.read_text(encoding="utf-8") for path in tmp_path.glob("gt*"))
        assert code == expected
        assert not re.findall(r"(?i)\b(?:mia[\W_]|kowalski|роза\b|ветров|730 14|555 2671)", shown)
    assert "2" in [dialog.id for dialog in load_dialogs(tmp_path / "gt3")]


@pytest.mark.parametrize("lang", ["en", "ru"])
def test_with_redact_the_readers_notes_name_no_one(turnproof, lang):
    rows = "Чат;Кто;Текст\n1;клиент;Где заказ?\n1;Анна Ветрова;Проверяю склад\n1;бот;В пути\n"
    Path("chats.csv").write_text(rows, encoding="cp1251")
    code, output = turnproof(
        "import", "chats.csv", "--roles", "Анна Ветрова=skip", "--redact", "--lang", lang
    )
    assert (code, "Ветров" in output, "Windows-1251" in output) == (0, False, True)


def test_rare_dialogs_are_not_one_topic_for_being_unlike_the_rest(write):
    odd = ["I need a taxi.", "Play me some jazz.", "Reset my password.", "Is the soup vegan?"]
    log = write(
        *(record(f"d{n}", corpus.question(6 * n, 0)) for n in range(60)), *(record(q, q) for q in odd)
    )
    assert len(import_logs(log, pick=5).coverage["topics"].covered) == 5


def test_twenty_airline_dialogs_cover_every_tool(shared):
    tools = import_logs(shared / "dialogs" / "tau_airline.jsonl", pick=20).coverage["tools"]
    assert (len(tools.covered), tools.missed) == (14, [])


def test_a_pick_covers_more_services_than_a_sample(shared):
    log = shared / "dialogs" / "sgd_en.jsonl"
    picked, drawn = (choosing.services(import_logs(log, **{how: 10}).dialogs) for how in ("pick", "sample"))
    assert len(picked) > len(drawn)
