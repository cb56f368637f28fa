"""Aims generated requests at what main.ts has stored, and every address in them at its stand-in."""

import atexit
import json
import os
import random
import re
from collections import defaultdict

import requests
import schemathesis

WORLD = json.loads(os.environ["FUZZ_WORLD"])
URL = re.compile(r"\s*https?:", re.IGNORECASE)
PROVIDER = re.compile(f"({'|'.join(WORLD['providers'])})/")

# The kind of id that each field names.
FIELDS = {
    **dict.fromkeys(["model", "models", "conductor", "judge", "user", "solvers", "experts"], "models"),
    **dict.fromkeys(["evaluation", "evaluations"], "evaluations"),
    **dict.fromkeys(["task", "tasks"], "tasks"),
    "suite": "suites",
    "episode": "episodes",
    "tools": "tools",
    "source": "sources",
    "file": "recordings",
}
ROUTER_PATHS = ("/train", "/policies", "/rollback", "/v1/route")
BENCHMARK_PATHS = ("/replay", "/import")
TRAINING_SOURCES = ("evaluations", "outcomes", "suite")
MOST_EPISODES = 50
LARGEST = {"maxItems": 64, "maxLength": 4000}

statuses = defaultdict(set)


def eased(schema):
    """Leaves out what Schemathesis is too slow to generate, and a form that it takes for an error."""
    if isinstance(schema, list):
        return [eased(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    fields = {name: eased(item) for name, item in schema.items() if name not in LARGEST or item <= LARGEST[name]}
    if "prefixItems" in fields:
        items = fields.pop("prefixItems")
        fields.update(items={"anyOf": items}, minItems=len(items), maxItems=len(items))
    return fields


@schemathesis.hook
def before_load_schema(context, raw_schema):
    raw_schema.update(eased(raw_schema))


def known(text, kind, ids, dice):
    """Mostly a real id, since made-up ones would all stop at a 404."""
    if kind in ids and dice.random() < 0.85:
        return dice.choice(ids[kind])
    # Such an id stands for its provider's address.
    return f"not-{text}" if PROVIDER.match(text) else text


def aimed(value, field, ids, dice):
    if field in ("url", "baseUrl") or (isinstance(value, str) and URL.match(value)):
        return WORLD["standIn"]
    if isinstance(value, str):
        return known(value, FIELDS.get(field), ids, dice)
    if isinstance(value, list):
        return [aimed(item, field, ids, dice) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {name: aimed(item, name, ids, dice) for name, item in value.items()}
    # Without one, it would get the real service's.
    return {**fields, "url": WORLD["standIn"]} if fields.get("kind") == "tavily" else fields


def parsed(body):
    """A body that is sent as bytes may be JSON all the same."""
    try:
        return json.loads(body) if isinstance(body, bytes) else body
    except ValueError:
        return body


def with_one_source(body, ids, dice):
    """Training takes exactly one source, which its schema cannot say."""
    given = [name for name in TRAINING_SOURCES if name in body]
    if not given:
        return {**body, "evaluations": ids["evaluations"]}
    kept = dice.choice(given)
    return {name: value for name, value in body.items() if name == kept or name not in TRAINING_SOURCES}


@schemathesis.hook
def before_call(context, case, kwargs):
    # Seeded by the request, so that it is the same when it is tried again.
    dice = random.Random(repr((case.path, case.path_parameters, case.query, case.body if case.media_type else None)))
    ids = WORLD["spare" if case.method.upper() == "DELETE" else "kept"]
    if case.path.endswith(ROUTER_PATHS):
        ids = {**ids, "models": ids["routers"]}
    if case.path.endswith(BENCHMARK_PATHS):
        ids = {**ids, "suites": ids["benchmarks"]}
    if case.path.endswith("/train") and isinstance(case.body, dict):
        case.body = with_one_source(case.body, ids, dice)
    for name, value in (case.path_parameters or {}).items():
        case.path_parameters[name] = known(str(value), case.path.removeprefix("/v1").split("/")[1], ids, dice)
    case.body = aimed(parsed(case.body), None, ids, dice)


@schemathesis.hook
def after_call(context, case, response):
    statuses[case.operation.label].add(response.status_code)
    started = response.json() if response.status_code == 202 else {}
    # A large evaluation would take the machine for the rest of the run.
    if "leaderboard" in started and started["progress"]["total"] > MOST_EPISODES:
        headers = {"Authorization": f"Bearer {WORLD['key']}"}
        requests.post(f"{WORLD['url']}/v1/evaluations/{started['id']}/cancel", headers=headers, timeout=60)


@schemathesis.check
def no_internal_error(context, response, case):
    """502, 503 and 504 tell of a model's or a tool's server, and are no fault of ours."""
    assert response.status_code < 500 or response.status_code in (502, 503, 504), f"HTTP {response.status_code}"


@atexit.register
def tell_what_was_not_reached():
    for label, seen in sorted(statuses.items()):
        if min(seen) >= 400:
            print(f"Never succeeded: {label} ({', '.join(map(str, sorted(seen)))})")
