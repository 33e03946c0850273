"""`import --redact` beside Presidio: what each replaces, what it keeps, and how long it takes."""

import json
from functools import partial

from benchmarks.domains import SHARED, read
from benchmarks.peers import HERE
from benchmarks.personal_labels import missed, own_chats, tau_labelled
from benchmarks.table import Row, duration, faster
from benchmarks.timing import TURNPROOF, side_by_side, timed
from turnproof.logs import read_log
from turnproof.wire.dialogs import dialog_to_json

#: A log of this many different chats, and one of ten times as many, show how the time grows.
CHATS = 2_000


def measured_sets():
    """Each with the share that should be replaced. No rule may be corrected on `unseen`: write a new set."""
    yield "unseen chats", list(own_chats("unseen")), 0.95
    if not SHARED.is_dir():
        print(f"{SHARED} is absent, so only the project's own chats are measured.")
        return
    yield "shared chats, used in development", read(SHARED / "personal/chats.jsonl"), 0.95
    runs = read(SHARED / "dialogs/tau_airline.jsonl")
    yield "tau-bench", [tau_labelled(row) for row in runs if int(row["dialog_id"].split("-")[1]) % 2], 0.99


def write(path, rows):
    lines = (json.dumps({"dialog_id": row["dialog_id"], "messages": row["messages"]}) + "\n" for row in rows)
    path.write_text("".join(lines))
    return path


def ours(log, output):
    return timed([TURNPROOF, "import", log, "--redact", "-o", output, "--force"])


def shares(rows, output):
    """Of the personal data, how much was replaced; of the look-alikes, how much was kept."""
    written = map(dialog_to_json, read_log(output).dialogs)
    results = [missed(row, new) for row, new in zip(rows, written, strict=True)]
    for part, field in enumerate(("personal", "keep")):
        total = sum(len(row[field]) for row in rows)
        right = total - sum(len(result[part]) for result in results)
        yield right / total, f"{right / total:.1%} ({right:,} of {total:,})"


def measure(bench):
    for name, rows, wanted in measured_sets():
        log = write(bench.folder / "log.jsonl", rows)
        mine, theirs = bench.folder / "ours.jsonl", bench.folder / "theirs.jsonl"
        jobs = {"ours": partial(ours, log, mine)}
        if peers := bench.peers:
            command = [peers.presidio, HERE / "presidio_job.py", log, theirs, peers.spacy_models]
            jobs["Presidio"] = partial(peers.timed, command, bench.folder)
        timings = side_by_side(jobs, bench.runs)
        beside = [f"Presidio: {text}" for _, text in shares(rows, theirs)] if peers else ["", ""]
        for job, (share, text), peer, least in zip(
            ("Personal data replaced", "Look-alikes kept"),
            shares(rows, mine),
            beside,
            (wanted, 0.95),
            strict=True,
        ):
            yield Row(f"{job}, {name}", text, peer, "", f"{least:.0%}", share >= least)
        if peers:
            yield faster(f"Redact {name}", timings["ours"], "Presidio", timings["Presidio"], times=2)
    yield growth(bench)


def growth(bench):
    chats = list(own_chats("development"))

    def run(count):
        rows = (
            {
                "dialog_id": str(number),
                # No two texts are equal, so the cache of scanned texts is of no help.
                "messages": [m | {"content": f"{m['content']} #{number}"} for m in chat["messages"]],
            }
            for number in range(count)
            for chat in [chats[number % len(chats)]]
        )
        return ours(write(bench.folder / "many.jsonl", rows), bench.folder / "ours.jsonl")

    small, large = run(CHATS), run(10 * CHATS)
    ratio = large.cpu_seconds / small.cpu_seconds
    return Row(
        f"Redact {10 * CHATS:,} chats",
        f"{duration(large)}, {large.megabytes:.0f} MB",
        f"{CHATS:,}: {duration(small)}, {small.megabytes:.0f} MB",
        f"{ratio:.1f} times the CPU time",
        "at most 11",
        ratio <= 11,
    )
