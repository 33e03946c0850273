"""The agent of the interrupted runs. Their journals name it, so its address and answers must stay."""

import os
import signal

asked = []


def answer(messages):
    if str(len(asked)) == os.environ.get("INTERRUPT_AFTER"):
        os.kill(os.getpid(), signal.SIGKILL)
    asked.append(messages[-1]["content"])
    return f"Вы сказали: {asked[-1]}"
