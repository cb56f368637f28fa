import sys

from pydantic_ai import Agent

provider, model, mode = sys.argv[1:]
agent = Agent(f"{provider}:{model}", instructions="Be brief.")


@agent.tool_plain
def weather(city: str) -> str:
    """The weather in a city."""
    return f"sunny in {city}"


async def drain(_context, events):
    async for _event in events:
        pass


print(agent.run_sync("How is the weather?", event_stream_handler=drain if mode == "stream" else None).output)
