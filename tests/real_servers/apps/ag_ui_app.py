from ag_ui_langgraph import LangGraphAgent, add_langgraph_fastapi_endpoint
from fastapi import FastAPI
from langchain_shop import agent
from langgraph.checkpoint.memory import InMemorySaver

app = FastAPI()
add_langgraph_fastapi_endpoint(app, LangGraphAgent(name="shop", graph=agent(checkpointer=InMemorySaver())))
