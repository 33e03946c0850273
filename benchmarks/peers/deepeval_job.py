"""Simulations in DeepEval. Reads job.json; writes verdicts.json."""

import asyncio
import json
import sys
from pathlib import Path

import openai
from deepeval.dataset import ConversationalGolden
from deepeval.metrics import ConversationalGEval
from deepeval.models import OpenAIModel
from deepeval.simulator import ConversationSimulator
from deepeval.test_case import MultiTurnParams, Turn

job = json.loads(Path("job.json").read_text())
agent = openai.AsyncOpenAI(base_url=job["url"], api_key="none")
# By default DeepEval makes a new HTTP client for each request.
pool = {} if "--default-client" in sys.argv else {"async_http_client": openai.DefaultAsyncHttpxClient()}
customer, judge = (
    OpenAIModel(name, "none", job["url"], cost_per_input_token=0, cost_per_output_token=0, **pool)
    for name in ("customer", "judge")
)


async def ask_agent(turns):
    history = [{"role": turn.role, "content": turn.content} for turn in turns]
    completion = await agent.chat.completions.create(model="agent", messages=history)
    return Turn(role="assistant", content=completion.choices[0].message.content)


async def passes(conversation):
    # Given steps save a request. The metric is called directly, which skips the reports of `evaluate`.
    metric = ConversationalGEval(
        "success", [MultiTurnParams.CONTENT], evaluation_steps=[job["success"]], model=judge
    )
    await metric.a_measure(conversation, _show_indicator=False)
    return metric.is_successful()


# With no expected outcome, no request is spent on deciding when to stop.
goldens = [ConversationalGolden(scenario=goal) for goal in job["goals"]]
simulator = ConversationSimulator(ask_agent, simulator_model=customer, max_concurrent=len(goldens))
conversations = simulator.simulate(goldens, max_user_simulations=job["turns"])
verdicts = asyncio.get_event_loop().run_until_complete(asyncio.gather(*map(passes, conversations)))
Path("verdicts.json").write_text(json.dumps(verdicts))
