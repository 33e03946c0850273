"""Replay a log and report: python run_test.py --gt gt_dialogs.jsonl --agent-endpoint demo:v1

Takes every option of `turnproof replay`. Exits with 1 on a regression.
"""

import sys

from turnproof.cli import main

if __name__ == "__main__":
    main(["replay", *sys.argv[1:]])
