"""A shop's tools on a real server built with the MCP SDK."""

import asyncio
import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations


@contextmanager
def mcp_shop():
    """Gives its `url`, and `calls`: the tool's name and the request's headers for each."""
    shop, calls = MCPServer("shop", log_level="CRITICAL"), []

    @shop.tool(annotations=ToolAnnotations(read_only_hint=True))
    def order_status(order_id: str, context: Context) -> dict:
        """Узнать статус заказа"""
        calls.append(("order_status", context.request_context.request.headers))
        return {"status": "packing"}

    @shop.tool(annotations=ToolAnnotations(destructive_hint=True))
    def cancel_order(order_id: str, context: Context) -> dict:
        """Отменить заказ"""
        calls.append(("cancel_order", context.request_context.request.headers))
        if order_id != "4471":
            raise ToolError("no such order")
        return {"status": "cancelled"}

    @shop.tool()
    async def wait() -> str:
        await asyncio.sleep(3)
        return "done"

    server = uvicorn.Server(uvicorn.Config(shop.streamable_http_app(), log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", calls=calls)
        finally:
            server.should_exit = True
            thread.join()
