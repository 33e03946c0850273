import os

from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.ui.ag_ui import AGUIAdapter
from pydantic_ai.ui.vercel_ai import VercelAIAdapter
from starlette.applications import Starlette
from starlette.routing import Route


def order_status(order_id: str) -> str:
    return "in transit"


async def ag_ui(request):
    return await AGUIAdapter.dispatch_request(request, agent=agent)


async def vercel(request):
    return await VercelAIAdapter.dispatch_request(request, agent=agent)


provider = OpenAIProvider(base_url=os.environ["MODEL_URL"], api_key="none")
agent = Agent(OpenAIChatModel("scripted", provider=provider), tools=[order_status])
app = Starlette(routes=[Route("/ag-ui", ag_ui, methods=["POST"]), Route("/vercel", vercel, methods=["POST"])])
