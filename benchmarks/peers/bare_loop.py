"""The floor for a replay: read the log, send each turn, compare the texts. Arguments: LOG URL CONCURRENCY."""

import asyncio
import json
import sys
from collections import defaultdict

import aiohttp


def read_turns(path):
    dialogs = defaultdict(list)
    with open(path, encoding="utf-8") as log:
        for line in map(json.loads, log):
            history = dialogs[line["dialog_id"]]
            if line["role"] == "assistant":
                yield list(history), line["content"]
            history.append({"role": line["role"], "content": line["content"]})


async def main(path, url, concurrency):
    turns = read_turns(path)

    async def work(session):
        for history, expected in turns:
            async with session.post(f"{url}/chat/completions", json={"messages": history}) as response:
                assert (await response.json())["choices"][0]["message"]["content"] == expected

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(work(session) for _ in range(int(concurrency))))


asyncio.run(main(*sys.argv[1:]))
