"""The demo agent's releases as a vendor would serve them: with a token counted for every four characters."""

from functools import partial

from turnproof.agents.protocol import Request
from turnproof.demo.releases import RELEASES, answer
from turnproof.dialog import Tool
from turnproof.wire.chat import to_chat
from turnproof.wire.dialogs import dialog_from_messages


def _reply(release, messages, tools):
    defined = [Tool(**tool["function"]) for tool in tools]
    (reply,) = answer(Request(dialog_from_messages(messages).messages, "demo", defined), RELEASES[release])
    usage = {"prompt_tokens": len(str(messages)) // 4, "completion_tokens": len(str(to_chat(reply))) // 4}
    return {**to_chat(reply), "usage": usage}


v1, v2 = partial(_reply, "v1"), partial(_reply, "v2")
