"""Record the starter's dialogs again and rewrite examples/multi-turn-test.

Run it after a change to the demo agent, the starter's files, the version or the verdict.
"""

import json
from contextlib import chdir
from pathlib import Path

from turnproof import compare_logs, record
from turnproof.demo import STARTER
from turnproof.demo.pin import VENDORED_WHEEL
from turnproof.demo.starter_folder import starter_files, write_files

EXAMPLE = Path(__file__).parents[1] / "examples" / "multi-turn-test"
#: They differ from run to run, and would make every refresh a large diff.
MEASURED = ("latency_ms", "input_tokens", "output_tokens", "timestamp")


def record_log(name: str, endpoint: str) -> None:
    path = STARTER / name
    record(STARTER / "scripts.jsonl", path, endpoint, force=True)
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    steady = ({key: value for key, value in row.items() if key not in MEASURED} for row in rows)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in steady), encoding="utf-8")


def main() -> None:
    record_log("gt_dialogs.jsonl", "demo:v1")
    record_log("test_dialogs.jsonl", "demo:v2")
    write_files(starter_files(VENDORED_WHEEL), EXAMPLE, force=True)
    with chdir(EXAMPLE):  # the report names its inputs, and should not name this machine's folders
        report = compare_logs("gt_dialogs.jsonl", "test_dialogs.jsonl")
    write_files({"report.json": json.dumps(report, ensure_ascii=False, indent=1) + "\n"}, EXAMPLE, force=True)


if __name__ == "__main__":
    main()
