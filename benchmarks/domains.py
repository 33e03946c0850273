"""Support agents under three prompts, with many answers to each case. See releases/README.md."""

import json
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

OWN = Path(__file__).with_name("releases")
SHARED = Path(__file__).parents[2] / "shared"
#: How many of the trusted agent's answers make a reference. The others play the unchanged agent.
SAMPLES = 5
RELEASES = ("unchanged", "restyled", "faulty")


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@dataclass(frozen=True)
class Case:
    id: str
    #: Up to where the agent must answer.
    messages: list
    trusted: list
    #: By release: the answers, and whether they are `same`, `worse` or `unclear`.
    answers: dict
    labels: dict
    #: The kind of the planted fault that touches this case.
    fault: str | None = None
    #: Sound answers with one small fault written into each: (kind, answer).
    edited: tuple = ()


@dataclass(frozen=True)
class Domain:
    name: str
    prompt: str
    tools: list
    cases: list

    def reference(self, case, *, answers=SAMPLES, field="samples"):
        """With one answer it has no prompt either, as a log has none."""
        prompt = [{"role": "system", "content": self.prompt}] if answers > 1 and self.prompt else []
        last_question = max(i for i, message in enumerate(case.messages) if message["role"] == "user")
        history = [
            message | {"scored": False} if i < last_question and message["role"] == "assistant" else message
            for i, message in enumerate(case.messages)
        ]
        first, *others = case.trusted[:answers]
        answer = {"role": "assistant", "content": first, **({field: others} if others else {})}
        return {"dialog_id": case.id, "tools": self.tools, "messages": [*prompt, *history, answer]}

    def write_reference(self, path, **options):
        lines = (json.dumps(self.reference(case, **options), ensure_ascii=False) for case in self.cases)
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")

    def agent(self, release):
        """A handler for the scripted server: it repeats a case's calls, then gives its answers in turn."""
        cases = {_questions(case.messages): case for case in self.cases}
        asked = Counter()

        def handler(body):
            case = cases[_questions(body["messages"])]
            done = sum(message["role"] != "system" for message in body["messages"])
            if left := [message for message in case.messages if message["role"] != "system"][done:]:
                return dict(left[0])
            asked[case.id] += 1
            return case.answers[release][(asked[case.id] - 1) % len(case.answers[release])]

        return handler


def _questions(messages):
    return tuple(message["content"].strip() for message in messages if message["role"] == "user")


def _domain(folder):
    def load(name):
        return json.loads((folder / name).read_bytes())

    answers, labels = {row["id"]: row for row in read(folder / "answers.jsonl")}, load("labels.json")
    faults = {case: fault["kind"] for fault in load("faults.json") for case in fault["cases"]}
    edits = read(folder / "edits.jsonl") if (folder / "edits.jsonl").exists() else []
    cases = []
    for case in read(folder / "cases.jsonl"):
        name, own = case["id"], answers[case["id"]]
        given = {"unchanged": own["v1"][SAMPLES:], "restyled": own["restyled"], "faulty": own["faulty"]}
        labelled = {"unchanged": "same", **labels[name]}
        edited = tuple(
            (edit["kind"], given[edit["of"]][0].replace(edit["find"], edit["put"]))
            for edit in edits
            if edit["id"] == name
        )
        cases.append(
            Case(name, case["messages"], own["v1"][:SAMPLES], given, labelled, faults.get(name), edited)
        )
    return Domain(
        folder.name, (folder / "prompt_v1.md").read_text(encoding="utf-8"), load("tools.json"), cases
    )


def domains():
    """The shared ones, then the project's own. Those named `heldout_*` are never fitted on."""
    if not SHARED.is_dir():
        print("The public data is not in ../shared; going on without it.", file=sys.stderr)
    files = (path for root in (SHARED / "releases", OWN) for path in sorted(root.glob("*/labels.json")))
    return [_domain(path.parent) for path in files]


def reruns():
    """A real model against itself: three of its runs are the reference, and three the new answers."""
    cases = [
        Case(
            row["id"],
            row["messages"],
            row["answers"][:3],
            {"unchanged": row["answers"][3:]},
            {"unchanged": "same"},
        )
        for row in read(SHARED / "dialogs/gigachat_reruns.jsonl")
    ]
    return Domain("gigachat_reruns", "", [], cases)
