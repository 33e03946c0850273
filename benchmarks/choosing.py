"""What `import --pick` covers beside a random sample, and the whole command on large logs."""

import json
import random
from bisect import bisect
from statistics import fmean

from benchmarks import corpus
from benchmarks.table import Row, duration
from benchmarks.timing import ROOT, TURNPROOF, require, timed
from turnproof import import_logs, load_dialogs
from turnproof.logs import write_dialogs
from turnproof.logs.curation.summary import called_tools

DIALOGS = ROOT.parent / "shared" / "dialogs"
SEEDS = range(10)
SMALL, LARGE = 10_000, 100_000
#: The most that the cost of a dialog may grow from the small log to the large one.
MOST_GROWTH = 1.1

#: sgd_en is sorted by service and names none. Each run's first id, model-labelled from its opening.
_SERVICES = {
    "1_00000": "restaurants",
    "1_00037": "hotels",
    "1_00118": "music",
    "2_00015": "events",
    "2_00096": "flights",
    "3_00051": "taxis",
    "3_00087": "rental cars",
    "4_00020": "restaurants",
    "4_00062": "buses",
}
#: Five dialogs of each are hidden in a large log. The first has a tool of its own, the second a language.
_RARE = (
    "Please close my account for good.",
    "Hola, ¿dónde está el paquete que compré para mi madre?",
    "The kettle caught fire and burnt my kitchen.",
    "Пришлите акт сверки для бухгалтерии.",
)


def measure(bench):
    yield from _large_logs(bench.folder)
    yield _coverage("tau_airline", 20, "tools", called_tools, everything=True)
    for count in (8, 12, 20):
        yield _coverage("sgd_en", count, "services", services)
    yield _lone_dialogs(bench.folder / "skewed.jsonl")


def services(dialogs):
    starts = list(_SERVICES)
    return {_SERVICES[starts[bisect(starts, dialog.id) - 1]] for dialog in dialogs}


def _coverage(name, count, what, kinds, *, everything=False):
    log = DIALOGS / f"{name}.jsonl"
    require(log.exists(), f"{log} is absent.")
    total = len(kinds(load_dialogs(log)))
    picked, drawn = (
        [len(kinds(import_logs(log, seed=seed, **{option: count}).dialogs)) for seed in SEEDS]
        for option in ("pick", "sample")
    )
    ours, theirs = (f"{fmean(each):.1f} ({min(each)} to {max(each)})" for each in (picked, drawn))
    target = ("all", min(picked) == total) if everything else ("more", fmean(picked) > fmean(drawn))
    return Row(f"`--pick {count}` on {name}: {what} of {total}", ours, f"`--sample`: {theirs}", "", *target)


def _lone_dialogs(log):
    """Four services, drawn anew for each seed, keep one dialog each."""
    dialogs, found = load_dialogs(DIALOGS / "sgd_en.jsonl"), {"pick": 0, "sample": 0}
    for seed in SEEDS:
        dice, names = random.Random(seed), sorted(services(dialogs))
        dice.shuffle(names)
        lone = [dice.choice([each for each in dialogs if services([each]) == {name}]) for name in names[4:]]
        write_dialogs(log, [*(each for each in dialogs if services([each]) <= set(names[:4])), *lone])
        for option in found:
            found[option] += len(
                services(lone) & services(import_logs(log, seed=seed, **{option: 12}).dialogs)
            )
    job = f"`--pick 12` on sgd_en: services cut to one dialog, of {4 * len(SEEDS)}"
    return Row(job, str(found["pick"]), f"`--sample`: {found['sample']}")


def _large_logs(folder):
    (few, _), (many, rare) = (_import(folder, count) for count in (SMALL, LARGE))
    job = f"Import {LARGE:,} dialogs with `--where --dedupe --redact --pick 30`"
    for title, show, cost in (
        (job, duration, lambda timing: timing.seconds),
        (
            "The same, peak memory",
            lambda timing: f"{timing.megabytes:.0f} MB",
            lambda timing: timing.megabytes,
        ),
    ):
        growth = cost(many) / LARGE / (cost(few) / SMALL)
        beside, result = f"{SMALL:,} dialogs: {show(few)}", f"{growth:.2f} of its cost a dialog"
        yield Row(title, show(many), beside, result, f"at most {MOST_GROWTH}", growth <= MOST_GROWTH)
    yield Row(
        "The same, kinds of 5 dialogs each that it picks",
        f"{rare} of {len(_RARE)}",
        "",
        "",
        "all",
        rare == len(_RARE),
    )


def _import(folder, count):
    log, out = folder / f"{count}.jsonl", folder / f"{count}.picked.jsonl"
    with log.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in raw_records(count))
    timing = timed(
        [TURNPROOF, "import", log, "--where", "reward=1", "--dedupe", "--redact", "--pick", 30, "-o", out]
    )
    return timing, len({dialog.metadata["rare"] for dialog in load_dialogs(out)} - {None})


def raw_records(count):
    """Three turns each. A tenth fail, and a tenth repeat the dialog before them."""
    dice = random.Random(0)
    rare = dict(zip(dice.sample(range(count), 5 * len(_RARE)), 5 * _RARE, strict=True))
    for number in range(count):
        messages = []
        for turn in range(3):
            asked = corpus.question(number - (number % 10 == 5), turn)
            messages += [
                {"role": "user", "content": asked},
                {"role": "assistant", "content": corpus.answer(asked)},
            ]
        if number in rare:
            messages = [{"role": "user", "content": rare[number]}, messages[1]]
        if rare.get(number) == _RARE[0]:
            messages[1]["tool_calls"] = [{"function": {"name": "close_account", "arguments": "{}"}}]
        kind = _RARE.index(rare[number]) if number in rare else None
        yield {
            "dialog_id": number,
            "rare": kind,
            "reward": float(number in rare or number % 10 > 0),
            "messages": messages,
        }
