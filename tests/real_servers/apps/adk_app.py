import os

from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import Agent
from google.adk.models.lite_llm import LiteLlm


def order_status(order_id: str) -> str:
    """Where an order is."""
    return "in transit"


model = LiteLlm("openai/scripted", api_base=os.environ["MODEL_URL"], api_key="none", max_retries=0)
app = to_a2a(
    Agent(name="shop", model=model, tools=[order_status]), host="127.0.0.1", port=int(os.environ["PORT"])
)
