import gzip
import itertools
import json
from collections import Counter
from contextlib import contextmanager

import pytest

from tests.support.llm_server import Fault, LLMServer, echo, error, last_user, tool_call
from tests.support.log_files import call, row
from tests.support.replays import ANSWERS, WORSE, read_rows, rows, shop_agent, write_log, write_rows
from turnproof import InputError, load_dialogs, record, replay_log, sample

(QUESTION,) = WORSE
VARIED = [f"Доставка — 300 рублей{end}" for end in (".", "!", ".", "…", "?", "?!")]
CUT_OFF = {"role": "assistant", "content": "Доставка сто", "finish_reason": "length"}


@pytest.fixture
def gt(tmp_path):
    return write_rows(tmp_path / "gt.jsonl", [{"ticket": 10**25, **row} for row in rows()])


@pytest.fixture
def run(turnproof, gt):
    """Samples `gt`, and gives the exit code, the output and how often each question was asked."""
    with LLMServer() as server:

        def ask(handler, *options):
            server.handler, before = handler, len(server.requests)
            code, printed = turnproof("sample", gt, "--agent-endpoint", server.url, "--retries", 0, *options)
            return code, printed, Counter(map(last_user, server.requests[before:]))

        yield ask


def test_a_varying_turn_gets_five_answers_a_steady_one_two_and_nothing_else_changes(gt, run):
    before = read_rows(gt)
    code, printed, asked = run(shop_agent({QUESTION: VARIED}))
    assert (code, asked) == (0, dict.fromkeys(ANSWERS, 1) | {QUESTION: 4})
    assert "Added 7 samples to 4 turns" in printed
    for line in before[1::2]:
        line["samples"] = VARIED[:4] if line is before[3] else [line["content"]]
    assert gt.read_text("utf-8") == "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in before)
    assert [path.name for path in gt.parent.iterdir()] == ["gt.jsonl"]


def test_a_second_run_asks_nothing_unless_it_wants_more(gt, run):
    agent = shop_agent({QUESTION: VARIED})
    run(agent, "--samples", 3)
    before = gt.read_bytes()
    code, printed, asked = run(agent, "--samples", 3)
    assert (code, asked, gt.read_bytes(), "Nothing to ask" in printed) == (0, {}, before, True)
    assert run(agent)[2] == {QUESTION: 2}
    assert read_rows(gt)[3]["samples"] == VARIED[:4]


@pytest.mark.parametrize("options", [(), ("--temperature", 1, "--model", "m", "--max-tokens", 50)])
def test_samples_are_asked_exactly_as_a_replay_asks(turnproof, gt, options):
    requests = []
    for command in (("sample", gt), ("replay", "--gt", gt)):
        with LLMServer(shop_agent()) as server:
            assert turnproof(*command, "--agent-endpoint", server.url, *options)[0] == 0
        requests.append(sorted(server.requests, key=last_user))
    assert requests[0] == requests[1]


def test_a_failure_is_no_sample_and_the_same_command_asks_for_the_rest(gt, run):
    code, printed, _ = run(shop_agent({QUESTION: [VARIED[0], Fault.SERVER_ERROR]}))
    assert (code, "turn 2 of ru" in printed, read_rows(gt)[3]["samples"]) == (3, True, VARIED[:1])
    code, _, asked = run(shop_agent({QUESTION: VARIED[1:]}), "--resume")
    assert (code, asked, read_rows(gt)[3]["samples"]) == (0, {QUESTION: 3}, VARIED[:4])


def test_a_run_that_is_ended_leaves_the_file_and_resumes(gt, run):
    before = gt.read_bytes()
    code, printed, _ = run(shop_agent({QUESTION: [*VARIED[:2], error(401, "Wrong key")]}))
    assert (code, "--resume" in printed, gt.read_bytes()) == (3, True, before)
    code, _, asked = run(shop_agent({QUESTION: VARIED[2:]}), "--resume")
    assert (code, asked, read_rows(gt)[3]["samples"]) == (0, {QUESTION: 2}, VARIED[:4])


@pytest.mark.parametrize(("cut", "kept"), [(2, VARIED[:4]), (3, None)])
def test_a_cut_off_answer_is_asked_again_but_not_for_ever(gt, run, cut, kept):
    code, printed, _ = run(shop_agent({QUESTION: [*(dict(CUT_OFF) for _ in range(cut)), *VARIED]}))
    assert (code, read_rows(gt)[3].get("samples")) == (0, kept)
    assert f"left out {cut} answers" in printed


def test_turns_with_no_answer_of_the_agents_are_not_asked(gt, run):
    answers = [{"error": "timeout"}, {"scored": False}, {"finish_reason": "length"}, {}]
    turns = [[row("user", f"q{n}", n), row("assistant", "a", n, **a)] for n, a in enumerate(answers, 1)]
    write_rows(gt, [*itertools.chain(*turns), row("user", "q5", 5)])
    assert run(lambda _: "a")[2] == {"q4": 1}


def test_an_edit_made_in_the_meantime_is_kept(gt, run):
    def editing(body):
        gt.write_text(gt.read_text("utf-8").replace("300 рублей", "350 рублей"), "utf-8")
        return ANSWERS[last_user(body)]

    code, printed, _ = run(editing)
    assert (code, "edited in the meantime" in printed) == (3, True)
    assert ["samples" in line for line in read_rows(gt)[1::2]] == [False, False, True, True]
    assert "350" in read_rows(gt)[3]["content"]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("question,answer\nWhere?,Here.\n", (), "turnproof import"),
        ("x,y\nWhere?,Here.\n", ("--columns", "question=x,answer=y"), "turnproof import"),
        (json.dumps({"dialogs": rows()}), (), "turnproof import"),
        (json.dumps(rows()[0]), (), "turnproof record"),
        (json.dumps(rows()), ("--samples", 0), "--samples"),
        (json.dumps(rows()), ("--varies", "("), "("),
    ],
)
def test_what_cannot_be_sampled_is_refused_before_any_request(gt, run, content, options, cause):
    gt.write_text(content)
    code, printed, asked = run(echo, *options)
    assert (code, asked, gt.read_text()) == (2, {}, content)
    assert cause in printed


def test_a_packed_file_with_a_dialog_a_line_and_its_own_roles_keeps_its_form(gt, run):
    whole = {
        "dialog_id": 7,
        "messages": [{"role": "Гость2", "content": "Где?"}, {"role": "bot", "content": "Тут."}],
    }
    gt.write_bytes(gzip.compress(json.dumps(whole).encode()))
    assert run(lambda _: "Тут.", "--roles", "Гость2=user")[0] == 0
    whole["messages"][1]["samples"] = ["Тут."]
    assert gzip.decompress(gt.read_bytes()).decode() == json.dumps(whole)


WITH_CALL = [
    row("user", "Cancel it", 1),
    row("assistant", "", 1, tool_calls=[call("cancel", order=7)]),
    row("tool", "cancelled", 1, tool_call_id="c1"),
    row("assistant", "It is cancelled.", 1),
]


def calling(*orders):
    remaining = itertools.chain(orders, itertools.repeat(7))

    def handler(body):
        last = body["messages"][-1]
        return (
            f"It is {last['content']}."
            if last["role"] == "tool"
            else tool_call("cancel", {"order": next(remaining)})
        )

    return handler


def test_a_call_gets_its_recorded_result_and_another_call_ends_the_sample(gt, run):
    write_rows(gt, WITH_CALL)
    code, printed, _ = run(calling(8), "--samples", 3)
    stopped, whole = load_dialogs(gt)[0].turns[0].samples
    assert (code, "no recorded result" in printed) == (0, True)
    assert [message.tool_calls[0].arguments for message in stopped] == ['{"order": 8}']
    assert [message.content for message in whole] == ["", "cancelled", "It is cancelled."]
    assert run(calling(), "--samples", 3)[2] == {}


def test_with_hidden_tools_only_the_text_is_sampled(gt, run):
    write_rows(gt, WITH_CALL)
    assert run(lambda _: "It is cancelled.", "--tools", "hidden")[2] == {"Cancel it": 1}
    assert read_rows(gt)[3]["samples"] == ["It is cancelled."]


def test_recording_runs_a_handler_once_however_many_samples_it_takes(turnproof, tmp_path):
    (tmp_path / "till.py").write_text(
        "def cancel(order):\n    open('ran', 'a').write('x')\n    return 'cancelled'\n"
    )
    with LLMServer(calling()) as server:
        (tmp_path / "suite.yaml").write_text(
            f"agent:\n  name: a\n  endpoint: {server.url}\n"
            "  tools:\n    - {name: cancel, handler: 'python:till:cancel'}\n"
        )
        scripts = write_rows(tmp_path / "scripts.jsonl", WITH_CALL[:1])
        assert turnproof("record", scripts, "--agent", "suite.yaml", "-o", "gt.jsonl")[0] == 0
    [[*_, answer]] = load_dialogs(tmp_path / "gt.jsonl")[0].turns[0].samples
    assert ((tmp_path / "ran").read_text(), answer.content) == ("x", "It is cancelled.")


def test_an_agent_that_keeps_history_gets_each_round_from_the_start(gt):
    conversations, answer = {}, shop_agent({QUESTION: VARIED})

    def agent(messages, conversation_id):
        conversations.setdefault(conversation_id, []).append(messages[-1]["content"])
        return answer({"messages": messages})

    sample(gt, agent, keeps_history=True)
    questions = list(ANSWERS)
    assert sorted(conversations.values()) == [questions[2:], *[questions[:2]] * 4]
    assert [len(line["samples"]) for line in read_rows(gt)[1::2]] == [1, 4, 1, 1]


@pytest.mark.parametrize(("options", "counts"), [({}, [1, 4, 1, 1]), ({"samples": 1}, [0, 0, 0, 0])])
def test_record_takes_samples_and_its_progress_reaches_the_end(tmp_path, options, counts):
    left = {}

    @contextmanager
    def progress(total, label):
        left[label] = total
        yield lambda: left.update({label: left[label] - 1})

    with LLMServer(shop_agent({QUESTION: VARIED})) as server:
        output = tmp_path / "gt.jsonl"
        dialogs = record(write_log(tmp_path / "in.jsonl"), output, server.url, progress=progress, **options)
    assert [len(turn.samples) for dialog in dialogs for turn in dialog.turns] == counts
    assert (server.count, load_dialogs(output), set(left.values())) == (4 + sum(counts), dialogs, {0})


def test_record_keeps_its_answers_when_a_sample_fails_and_resume_completes_it(turnproof, tmp_path):
    with LLMServer(shop_agent({QUESTION: [*VARIED[:2], Fault.SERVER_ERROR, *VARIED[2:]]})) as server:
        scripts = write_log(tmp_path / "scripts.jsonl")
        command = ["record", scripts, "--agent-endpoint", server.url, "-o", "gt.jsonl", "--retries", 0]
        assert (turnproof(*command)[0], read_rows(tmp_path / "gt.jsonl")[3]["samples"]) == (3, VARIED[1:2])
        before = server.count
        assert (turnproof(*command, "--resume")[0], server.count - before) == (0, 3)
    assert read_rows(tmp_path / "gt.jsonl")[3]["samples"] == VARIED[1:5]


@pytest.mark.parametrize("samples", [0, 2.5, "3", True])
def test_the_api_refuses_a_count_that_is_none(gt, samples):
    with pytest.raises(InputError, match="samples"):
        sample(gt, "demo:v1", samples=samples)


@pytest.mark.parametrize(
    ("answers", "advised"),
    [
        ([ANSWERS[QUESTION]], False),
        ([WORSE[QUESTION]], False),
        (VARIED[:1], True),
        ([WORSE[QUESTION], "Доставка стоит 700 рублей."], True),
    ],
)
def test_a_report_advises_samples_only_where_answers_vary_and_there_are_none(gt, run, answers, advised):
    def notes():
        with LLMServer(shop_agent({QUESTION: answers})) as server:
            return replay_log(gt, server.url)["notes"]

    assert ["`turnproof sample`" in note for note in notes()] == [True] * advised
    run(shop_agent())
    assert notes() == []


def test_an_agent_that_refuses_everything_leaves_no_samples(gt, run):
    before = write_log(
        gt, {n: [(f"Where is order {n}?", f"Order {n} is packed.")] for n in range(6)}
    ).read_bytes()
    code, printed, _ = run(lambda _: "I'm sorry, I can't help with that")
    assert (code, "is left as it was" in printed, gt.read_bytes()) == (3, True, before)
