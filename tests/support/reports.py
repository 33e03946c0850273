"""Results to draw reports from."""

from collections import Counter

from turnproof.dialog import Dialog, Message, ToolCall
from turnproof.replay.changes import group_changes
from turnproof.replay.results import METRICS
from turnproof.simulate.summary import build_results, summarise
from turnproof.suite import Simulation

HOSTILE = '</script><img src=x onerror="window.hacked=1"><!-- ]]> [red]x[/red] \x1b[2J\x00\u202e | `a` [l](http://a.test)'


def turn(number=1, expected="Заказ отменён.", actual=None, *, verdict=None, similarity=1.0, **fields):
    return {
        "turn": number,
        "user": "Отмените заказ",
        "expected": expected,
        "actual": expected if actual is None else actual,
        **dict.fromkeys(METRICS.values(), None if verdict == "error" else similarity),
        "latency_ms": 120.0,
        "error": None,
        "verdict": verdict or ("identical" if actual is None else "same"),
        "reasons": [],
        **fields,
    }


def changed(number, expected, actual, before, after, kind="number", **fields):
    """A degraded turn in which `before` became `after`."""
    reason = {
        "kind": kind,
        "text": f"{before} became {after}",
        "expected_span": [expected.index(before), expected.index(before) + len(before)],
        "actual_span": [actual.index(after), actual.index(after) + len(after)],
    }
    return turn(
        number, expected, actual, verdict="degraded", reasons=[reason], **{"similarity": 0.9, **fields}
    )


def replay_report(dialogs, **fields):
    """`dialogs` maps ids to turns."""
    verdicts = Counter(each["verdict"] for turns in dialogs.values() for each in turns)

    def having(verdict):
        return [name for name, turns in dialogs.items() if any(each["verdict"] == verdict for each in turns)]

    report = {
        "format": 1,
        "created": "2026-03-02T10:30:00+00:00",
        "configuration": {"gate": "meaning", "temperature": 0},
        "conclusion": "regression" if verdicts["degraded"] else "unchanged",
        "summary": f"{verdicts['degraded']} of {verdicts.total()} turns are degraded.",
        "notes": [],
        "overall": {"num_dialogs": len(dialogs), "num_turns": verdicts.total(), "avg_bleu": 0.5},
        "degraded_dialogs": having("degraded"),
        "improved_dialogs": having("improved"),
        "error_dialogs": having("error"),
        "degraded_dialogs_percent": 100 * len(having("degraded")) / len(dialogs),
        "improved_dialogs_percent": 100 * len(having("improved")) / len(dialogs),
        "degraded_turns_percent": 100 * verdicts["degraded"] / verdicts.total(),
        "similarity_rule": {
            "turn_threshold": 0.8,
            "dialog_threshold": 0.85,
            "degraded_dialogs": [],
            "degraded_turns_percent": 0.0,
        },
        "dialogs": [
            {
                "dialog_id": name,
                "averages": {},
                "degraded_turns": sum(each["verdict"] == "degraded" for each in turns),
                "total_turns": len(turns),
                "turns": turns,
            }
            for name, turns in dialogs.items()
        ],
        **fields,
    }
    return {"changes": group_changes(report["dialogs"]), **report}


NOTE = {"kind": "omission", "text": "no longer offers further help"}


def changes_report(count=10):
    """Change N shows in N + 1 turns, and a note in more turns than any of them."""
    dialogs = {
        f"d{n}": [
            changed(i, "5 days", f"{n + 10} days", "5", str(n + 10), notes=[NOTE]) for i in range(n + 1)
        ]
        for n in range(count)
    }
    return replay_report({**dialogs, "noted": [turn(1, "Done. Anything else?", "Done.", notes=[NOTE])]})


def mixed_report(**fields):
    return replay_report(
        {
            "sound": [turn(), turn(2, "It ships today.", "We ship it today.", similarity=0.93)],
            "broken": [turn(1, actual="", verdict="error", error="Timed out after 60 s")],
            "refund": [
                turn(),
                changed(2, "🙂 Вернём за 3 дня.", "🙂 Вернём за 30 дней.", "3 дня", "30 дней"),
            ],
        },
        **fields,
    )


def hostile_report(text=HOSTILE):
    call = {"name": text, "arguments": text, "result": text}
    bad = turn(1, text, text + "!", verdict="degraded", user=text, reasons=[{"kind": text, "text": text}])
    failed = turn(2, text, "", verdict="error", error=text, expected_calls=[call], actual_calls=[])
    return replay_report({text: [bad, failed]}, summary=text, notes=[text], configuration={text: text})


def simulated(dialog_id, outcome, answer="🙂 Заказ отменён.", **fields):
    """A run whose evidence is its call and the end of its answer, and the run's dialog."""
    call = ToolCall("c1", "cancel_order", '{"order_id": "4471"}')
    messages = (
        Message("system", "Ты оператор магазина."),
        Message("user", "Отмените заказ 4471", metadata={"phone": "not for the page"}),
        Message("assistant", tool_calls=(call,)),
        Message("tool", '{"status": "cancelled"}', tool_call_id="c1"),
        Message("assistant", answer),
    )
    good = outcome == "passed"
    run = {
        "dialog_id": dialog_id,
        "repeat": 1,
        "outcome": outcome,
        "score": {"passed": 95, "failed": 10}.get(outcome),
        "reason": f"The run is {outcome}.",
        "evidence": [
            {"criterion": "check", "good": True, "message": 2, "quote": "cancel_order", "call": 0},
            {
                "criterion": "success",
                "good": good,
                "message": 4,
                "quote": answer[2:],
                "span": [2, len(answer)],
            },
        ],
        "ending": "user_done",
        "turns": 1,
        "checks": [{"check": "called: cancel_order", "holds": True, "reason": "Called once"}],
        "success": {"met": good, "reason": "Агент сообщил о результате."},
        "arbiter": [
            {"model": "m", "prompt": [{"role": "user", "content": answer}], "reply": answer, "problem": None}
        ],
        "discarded": [],
        "tokens": {},
        **fields,
    }
    return run, Dialog(dialog_id, messages)


def simulation_results(simulations, **fields):
    """`simulations` maps names to what `simulated` gives. Returns the results and their dialogs."""
    summaries = [
        summarise(
            Simulation(name=name, goal="Отменить заказ", success="Отменён", repeats=len(pairs)),
            [run for run, _ in pairs],
        )
        for name, pairs in simulations.items()
    ]
    dialogs = [dialog for pairs in simulations.values() for _, dialog in pairs]
    return {**build_results(summaries, {"seed": 1}), **fields}, dialogs


def mixed_results(**fields):
    return simulation_results(
        {
            "status": [simulated("status-1", "passed")],
            "move": [simulated("move-1", "undecided")],
            "cancel": [
                simulated("cancel-1", "passed"),
                simulated("cancel-2", "failed", "🙂 Отменить нельзя."),
            ],
        },
        **fields,
    )
