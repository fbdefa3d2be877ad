import asyncio
import os

from mcp import Client, StdioServerParameters

from clonegraph.frontend.mcp_server import create_server
from support.cli import COMMAND


def connected(store, *args, cwd=None):
    """A real client of a real `clonegraph serve` subprocess, for `async with`."""
    arguments = [*COMMAND[1:], "serve", "--store", str(store.directory), *args]
    return Client(
        StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ), cwd=cwd)
    )


def call(store, tool, **arguments):
    """One call from a real client to the real server in this process: its `CallToolResult`."""

    async def once():
        async with Client(create_server(store)) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(once())
