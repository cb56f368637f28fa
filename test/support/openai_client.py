"""Uses the proxy through OpenAI's stock Python client, and prints what came back for proxy.test.ts to judge."""

import json

import openai

client = openai.OpenAI(max_retries=0)
completions = client.chat.completions
messages = [{"role": "user", "content": "Hello"}]
tools = [{"type": "function", "function": {"name": "find", "parameters": {"type": "object"}}}]


def streamed(**request):
    with completions.stream(messages=messages, stream_options={"include_usage": True}, **request) as stream:
        return stream.get_final_completion()


def said(completion):
    return [completion.choices[0].message.content, completion.usage.cost]


def tool_round():
    message = completions.create(model="plain", messages=messages, tools=tools).choices[0].message
    [call] = message.tool_calls
    history = [*messages, message.model_dump(), {"role": "tool", "tool_call_id": call.id, "content": "Found"}]
    reply = completions.create(model="plain", messages=history, tools=tools)
    return [call.function.arguments, reply.choices[0].message.content]


def code_of(kind, action):
    try:
        action()
    except kind as error:
        return error.code


repaired = streamed(model="quirky", tools=tools).choices[0].message
results = {
    "plain": said(completions.create(model="plain", messages=messages)),
    "streamed": said(streamed(model="plain")),
    "tools": tool_round(),
    "repaired": [call.function.arguments for call in repaired.tool_calls],
    "listed": "plain" in [model.id for model in client.models.list()],
    "errors": [
        code_of(openai.NotFoundError, lambda: streamed(model="nobody")),
        code_of(openai.AuthenticationError, client.with_options(api_key="wrong").models.list),
        code_of(openai.APIError, lambda: streamed(model="cut")),
    ],
}
print(json.dumps(results))
