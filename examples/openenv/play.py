"""Plays the task "lend-emma" with both of OpenEnv's own clients (`pip install openenv`).

    python play.py "$(rostrum rollouts openenv library)"
"""

import sys

from openenv.core.generic_client import GenericEnvClient
from openenv.core.mcp_client import MCPToolClient
from pydantic import RootModel

url = sys.argv[1]


def call(name: str, **arguments) -> dict:
    return {"type": "call_tool", "tool_name": name, "arguments": arguments}


def say(text: str) -> dict:
    return {"type": "message", "message": {"role": "assistant", "content": text}}


with GenericEnvClient(base_url=url).sync() as env:
    print(env.reset(task="lend-emma").observation["messages"][-1]["content"])
    print([tool["name"] for tool in env.step({"type": "list_tools"}).observation["tools"]])
    print(env.step(call("find", title="Emma")).observation["result"])
    print(env.step(call("lend", id="b1")).observation["result"])
    last = env.step(say("Emma is yours."))
    print(f"GenericEnvClient: done {last.done}, reward {last.reward}, {env.state()['step_count']} steps")

with MCPToolClient(base_url=url).sync() as env:
    env.reset(task="lend-emma")
    print([tool.name for tool in env.list_tools()])
    print(env.call_tool("lend", id="b1"))
    # This client has no action for a reply, but it sends any Pydantic model.
    last = env.step(RootModel(say("Emma is yours.")))
    print(f"MCPToolClient: done {last.done}, reward {last.reward}, {env.state().step_count} steps")
