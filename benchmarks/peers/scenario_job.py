"""Simulations in LangWatch Scenario. Reads job.json; writes verdicts.json."""

import asyncio
import json
from pathlib import Path

import openai
import scenario

job = json.loads(Path("job.json").read_text())
client = openai.OpenAI(base_url=job["url"], api_key="none")
models = {"api_base": job["url"], "api_key": "none"}


class Agent(scenario.AgentAdapter):
    async def call(self, input):
        history = [{"role": message["role"], "content": message["content"]} for message in input.messages]
        return client.chat.completions.create(model="agent", messages=history).choices[0].message.content


async def passes(goal):
    # `run` gives each conversation a thread. Under `arun`, the blocking model calls would go one at a time.
    result = await scenario.run(
        name=goal,
        description=goal,
        agents=[
            Agent(),
            scenario.UserSimulatorAgent(model="openai/customer", **models),
            scenario.JudgeAgent(model="openai/judge", criteria=[job["success"]], **models),
        ],
        # With a script the judge is asked once, not after every turn.
        script=[*[scenario.user(), scenario.agent()] * job["turns"], scenario.judge()],
        verbose=False,
    )
    return result.success


async def main():
    return await asyncio.gather(*map(passes, job["goals"]))


Path("verdicts.json").write_text(json.dumps(asyncio.run(main())))
