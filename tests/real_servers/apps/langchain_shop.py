"""The model and the agent that the LangChain servers share."""

import os

from langchain_openai import ChatOpenAI

model = ChatOpenAI(model="scripted", base_url=os.environ["MODEL_URL"], api_key="none", max_retries=0)


def order_status(order_id: str) -> str:
    """Where an order is."""
    return "in transit"


def agent(**settings):
    from langchain.agents import create_agent

    return create_agent(model, [order_status], **settings)
