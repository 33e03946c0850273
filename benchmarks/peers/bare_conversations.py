"""The floor for simulations: send each conversation's requests in order. Arguments: FILE URL CONCURRENCY."""

import asyncio
import json
import sys
from pathlib import Path

import aiohttp


async def main(conversations, url, concurrency):
    slots = asyncio.Semaphore(int(concurrency))

    async def converse(session, bodies):
        for body in bodies:
            async with slots, session.post(f"{url}/chat/completions", json=body) as response:
                assert (await response.json())["choices"][0]["message"]["content"]

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(converse(session, bodies) for bodies in conversations))


asyncio.run(main(json.loads(Path(sys.argv[1]).read_bytes()), *sys.argv[2:]))
