"""Replay the reference to the agent in suite.yaml, or to another: python replay.py [ENDPOINT]"""

import shutil
import sys
from pathlib import Path

from turnproof import replay_log

HERE = Path(__file__).parent
OUT = Path("turnproof-report/replay")

if __name__ == "__main__":
    agent = {"agent_endpoint": sys.argv[1]} if len(sys.argv) > 1 else {"agent": HERE / "suite.yaml"}
    replay_log(HERE / "gt_dialogs.jsonl", out=OUT, **agent)
    shutil.copy(OUT / "test_dialogs.jsonl", HERE)
    print("The new answers are in test_dialogs.jsonl. Next: python compare.py")
