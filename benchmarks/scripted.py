"""The tests' scripted server in a process of its own, so that its work is charged to nobody."""

import multiprocessing
import signal

from benchmarks import corpus
from benchmarks.timing import require
from tests.support.llm_server import Fault, LLMServer, last_user

# A forked child can run any handler, closures included.
_processes = multiprocessing.get_context("fork")


def same_answers(body):
    return corpus.answer(last_user(body))


def changed_answers(*, reworded=0.0, wrong=0.0):
    """A new release, which rewords one share of its answers and gets a number wrong in another."""

    def handler(body):
        asked = last_user(body)
        return corpus.answer(
            asked, reworded=not corpus.is_among(asked, 1 - reworded), wrong=corpus.is_among(asked, wrong)
        )

    return handler


class Scripted:
    def __init__(self, handler, latency=0.0):
        self._handler, self._latency = handler, latency
        self._requests, self._answers = _processes.RawValue("q"), _processes.RawValue("q")

    @property
    def requests(self):
        return self._requests.value

    @property
    def answers(self):
        """The requests that met no fault."""
        return self._answers.value

    def __enter__(self):
        receiver, sender = _processes.Pipe(duplex=False)
        self._process = _processes.Process(target=self._serve, args=(sender,), daemon=True)
        self._process.start()
        sender.close()
        self.url = receiver.recv()
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.join()

    def _serve(self, sender):
        with LLMServer(self._count, latency=self._latency, record=False) as server:
            sender.send(server.url)
            signal.pause()

    def _count(self, body):
        reply = self._handler(body)
        self._requests.value += 1
        self._answers.value += not isinstance(reply, Fault)
        return reply

    def expecting(self, requests, job):
        """`job`, with a check that it makes exactly so many requests."""

        def checked():
            before = self.requests
            timing = job()
            made = self.requests - before
            require(made == requests, f"{made} requests were made, not {requests}:\n{timing.output[-2000:]}")
            return timing

        return checked
