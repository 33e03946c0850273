from langchain_shop import agent

graph = agent()
