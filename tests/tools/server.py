"""An MCP server for tests, on standard input and output, or with a port as its argument over HTTP."""

import asyncio
import os
import sys

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server = MCPServer("shed", log_level="WARNING")
reading = server.tool(annotations=ToolAnnotations(read_only_hint=True))


@reading
def tide(harbour: str, days: int = 1) -> str:
    """Give the next high tide at a harbour."""
    if harbour != "Skerrow":
        raise ToolError("The only harbour is Skerrow.")
    return f"High tide at Skerrow is at 14:05, says {os.environ.get('KEEPER', 'nobody')}."


@reading
def logbook() -> str:
    """Read the whole logbook."""
    days = [f"On day {n} the crew painted hull number {n}." for n in range(400)]
    return "\n\n".join([*days[:300], "The anchor was lost near Zennor.", *days[300:]])


@server.tool(name="web")
def order(item: str) -> str:
    """Order an item from the chandler."""
    return f"Ordered ```{item}```."


@server.tool(name="slow-bell")
async def bell() -> str:
    """Ring a bell."""
    await asyncio.sleep(600)
    return ""


@reading
def crash() -> str:
    """Stop abruptly."""
    os._exit(1)


@reading
def badge(context: Context) -> str:
    """Show a visitor's badge."""
    return context.request_context.request.headers["x-badge"]


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
