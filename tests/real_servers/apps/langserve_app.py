from fastapi import FastAPI
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from langchain_shop import model
from langserve import add_routes

app = FastAPI()
chat = ChatPromptTemplate([MessagesPlaceholder("messages")]) | model
add_routes(app, chat, path="/message")
add_routes(app, chat | StrOutputParser(), path="/text")
add_routes(app, ChatPromptTemplate([("user", "{question}")]) | model, path="/question")
