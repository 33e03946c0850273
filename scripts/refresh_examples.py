"""Record the starter's dialogs again and rewrite examples/multi-turn-test.

Run it after a change to the demo agent, the starter's files, the version or the verdict.
"""

import json
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from turnproof import compare_logs, record, replay_log
from turnproof.demo import STARTER
from turnproof.demo.pin import VENDORED_WHEEL
from turnproof.demo.starter_folder import ignore_reports, starter_files, write_files

EXAMPLE = Path(__file__).parents[1] / "examples" / "multi-turn-test"
#: They differ from run to run, and would make every refresh a large diff.
MEASURED = ("latency_ms", "input_tokens", "output_tokens", "timestamp")


def keep_log(log: Path) -> None:
    rows = map(json.loads, log.read_text(encoding="utf-8").splitlines())
    steady = ({key: value for key, value in row.items() if key not in MEASURED} for row in rows)
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in steady)
    write_files({log.name: text}, STARTER, force=True)


def main() -> None:
    with TemporaryDirectory() as scratch:
        reference = Path(scratch, "gt_dialogs.jsonl")
        record(STARTER / "scripts.jsonl", reference, "demo:v1")
        replay_log(reference, "demo:v2", out=scratch)
        keep_log(reference)
        keep_log(Path(scratch, "test_dialogs.jsonl"))
    write_files(starter_files(VENDORED_WHEEL), EXAMPLE, force=True)
    ignore_reports(EXAMPLE)
    with chdir(EXAMPLE):  # the report names its inputs, and should not name this machine's folders
        report = compare_logs("gt_dialogs.jsonl", "test_dialogs.jsonl")
    write_files({"report.json": json.dumps(report, ensure_ascii=False, indent=1) + "\n"}, EXAMPLE, force=True)


if __name__ == "__main__":
    main()
