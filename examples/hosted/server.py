"""A hosted suite in Python's standard library: a stockroom. See docs/hosted-suites.md.

    python3 examples/hosted/server.py 8800
    rostrum suites add http://127.0.0.1:8800 --id stockroom
"""

import hmac
import json
import os
import sys
import threading
from collections import OrderedDict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

VERSION = "1"  # Change it with the tools or the tasks, so that no evaluation mixes two versions.
STOCK = {"bolt": 40, "hinge": 3, "washer": 250}


# Your tools. Each gets the episode's state. A ValueError refuses the call, and the model is told why.


def count_stock(state, item):
    if item not in STOCK:
        raise ValueError(f"No item {item!r}. The items are {', '.join(STOCK)}.")
    return {"item": item, "in_stock": STOCK[item]}


def place_order(state, item, quantity):
    count_stock(state, item)
    state["orders"].append({"item": item, "quantity": quantity})
    return "Ordered."


def tool(function, description, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
    return {"name": function.__name__, "description": description, "parameters": schema}


FUNCTIONS = {function.__name__: function for function in (count_stock, place_order)}
ITEM = {"type": "string", "enum": list(STOCK)}
TOOLS = [
    tool(count_stock, "How many of an item are in stock.", item=ITEM),
    tool(place_order, "Order more of an item.", item=ITEM, quantity={"type": "integer", "minimum": 1}),
]


# Your tasks. A solution calls the tools, and returns what a reply must say.


def top_up(call):
    missing = 20 - call("count_stock", item="hinge")["in_stock"]
    call("place_order", item="hinge", quantity=missing)
    return []


def how_many(call):
    return [call("count_stock", item="washer")["in_stock"]]


TASKS = {
    "top-up": ("Order just enough hinges to bring our stock to 20.", top_up),
    "how-many": ("How many washers do we have? Order nothing.", how_many),
}


# The four routes.

episodes = OrderedDict()


def describe(_):
    return {
        "version": VERSION,
        "description": "Counting and ordering in a stockroom.",
        "system": "You run a stockroom. Do what is asked, without asking back.",
        "tools": TOOLS,
        "tasks": [{"id": name, "prompt": prompt} for name, (prompt, _) in TASKS.items()],
    }


def solve(task):
    state, calls = {"orders": []}, []

    def call(name, **arguments):
        calls.append({"name": name, "arguments": arguments})
        return FUNCTIONS[name](state, **arguments)

    facts = TASKS[task][1](call)
    return state, calls, facts


def reset(body):
    # A reset that comes again must not wipe the episode: Rostrum is resuming it.
    episodes.setdefault(body["episode"], {"task": body["task"], "state": {"orders": []}, "answers": {}})
    if len(episodes) > 10_000:
        episodes.popitem(last=False)
    _, calls, facts = solve(body["task"])
    return {"version": VERSION, "solution": {"calls": calls, "reply": " ".join(map(str, facts)) or "Done."}}


def call(body):
    episode = episodes[body["episode"]]
    answers, index = episode["answers"], body["index"]
    if index not in answers:  # A call that comes again gets its first answer, and does nothing.
        try:
            answers[index] = {"result": FUNCTIONS[body["name"]](episode["state"], **body["arguments"])}
        except ValueError as refusal:
            answers[index] = {"error": str(refusal)}
    return answers[index]


def grade(body):
    episode = episodes[body["episode"]]
    right, _, facts = solve(episode["task"])
    expected, actual = (sorted(state["orders"], key=json.dumps) for state in (right, episode["state"]))
    # Tools that Rostrum adds never reach /call. Searching is fine here, but ordering through one of them is not.
    actual += [added["arguments"] for added in body["addedToolCalls"] if added["name"] == "place_order"]
    return {"passed": expected == actual, "expected": expected, "actual": actual, "mustSay": facts}


ROUTES = {"GET /describe": describe, "POST /reset": reset, "POST /call": call, "POST /grade": grade}


class Handler(BaseHTTPRequestHandler):
    lock = threading.Lock()  # Slow tools would want a lock for each episode.

    def answer(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        key, route = os.environ.get("SUITE_KEY"), ROUTES.get(f"{self.command} {self.path}")
        if key and not hmac.compare_digest(self.headers.get("authorization", "").encode(), f"Bearer {key}".encode()):
            return 401, {"error": "Wrong key."}
        if not route:
            return 404, {"error": f"The routes are {', '.join(ROUTES)}."}
        try:
            with self.lock:
                return 200, route(body)
        except KeyError as unknown:
            return 404, {"error": f"Unknown: {unknown}"}

    def do_GET(self):
        status, answer = self.answer()
        text = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256  # Episodes arrive many at a time, and the default is 5.


if __name__ == "__main__":
    server = Server(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 8800), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
