"""The benchmark's episode in Inspect AI. usage: inspect_episodes.py SCRIPT.json EPISODES CONCURRENCY"""

import json
import sys
from pathlib import Path
from typing import Any

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, system_message, use_tools
from inspect_ai.tool import ToolDef, ToolParams

script = json.loads(Path(sys.argv[1]).read_text())
episodes, concurrency = map(int, sys.argv[2:])
system, prompt = (message["content"] for message in script["messages"])


def recorded_tool(name: str, description: str, parameters: dict) -> ToolDef:
    async def run(**kwargs: Any) -> str:
        return script["results"][name]

    properties = {key: {"description": key, **value} for key, value in parameters["properties"].items()}
    return ToolDef(run, name=name, description=description, parameters=ToolParams(properties=properties))


task = inspect_ai.Task(
    dataset=[Sample(input=prompt, target="Fatto") for _ in range(episodes)],
    solver=[system_message(system), use_tools([recorded_tool(**tool["function"]) for tool in script["tools"]]), generate()],
    scorer=includes(),
)
model = get_model("openai-api/scripted/instant", base_url=script["url"], api_key="bench", strict_tools=False)
[log] = inspect_ai.eval(task, model=model, max_connections=concurrency, display="none")
sys.exit(0 if log.status == "success" else str(log.error))
