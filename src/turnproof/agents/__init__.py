"""Talking to an agent or a model: one client and one retry policy over many wire protocols."""

from turnproof.agents.client import Client, connect
from turnproof.agents.protocol import AnswerCall, Limits, Reply, Request, Usage
from turnproof.agents.registry import protocol_name, protocol_names
from turnproof.agents.tool_loop import take_turn

__all__ = [
    "AnswerCall",
    "Client",
    "Limits",
    "Reply",
    "Request",
    "Usage",
    "connect",
    "protocol_name",
    "protocol_names",
    "take_turn",
]
