"""Compare the answers in test_dialogs.jsonl with the reference: python compare.py"""

import sys
from pathlib import Path

from turnproof import compare_logs, exit_code

HERE = Path(__file__).parent
OUT = Path("turnproof-report/compare")

if __name__ == "__main__":
    report = compare_logs(HERE / "gt_dialogs.jsonl", HERE / "test_dialogs.jsonl", out=OUT)
    print(f"{report['conclusion']}: {report['summary']}\nReport: {OUT / 'report.html'}")
    sys.exit(exit_code(report))
