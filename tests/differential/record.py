#!/usr/bin/env python3
"""Records mongod's answers in scenario files, which `tests/commands/scenario_test.cpp` replays.

To add a scenario, write its line without `expect` and name the file here. With `--generate`, the
file is first replaced by generated scenarios that use every operator of the generator.
The database `cases` of the server is overwritten.
"""
import argparse
import json
import math
from pathlib import Path

from bson import json_util
from pymongo.errors import OperationFailure

from expressions import OPERATORS
from operations import DOCUMENTS, Operations
from server import STABLE_CODES, Server

JSON = json_util.CANONICAL_JSON_OPTIONS.with_options(tz_aware=False, tzinfo=None)


def plain(value):
    """Extended JSON that keeps every type, with int32 and finite doubles as bare numbers."""
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    is_bare = (
        type(value) is int and abs(value) < 2**31 or type(value) is float and math.isfinite(value)
    )
    return value if is_bare else json.loads(json_util.dumps(value, json_options=JSON))


def parse(line):
    return json.loads(
        line,
        object_hook=lambda value: value
        if "$regex" in value
        else json_util.object_hook(value, JSON),
    )


def code_of(code):
    return code if code in STABLE_CODES else 0


def answer(server, command):
    try:
        reply = server.run(command)
    except OperationFailure as failure:
        return {"error": code_of(failure.code)}
    if "cursor" in reply:
        assert not reply["cursor"]["id"], "a scenario's results must fit in one batch"
        return {"docs": reply["cursor"]["firstBatch"]}
    refusals = [
        [refusal["index"], code_of(refusal["code"])] for refusal in reply.get("writeErrors", [])
    ]
    return {
        name: reply[name] for name in ("n", "nModified", "upserted", "values") if name in reply
    } | ({"writeErrors": refusals} if refusals else {})


def record(server, scenario):
    """mongod gets no indexes unless the scenario needs them, as its plans have quirks of their own."""
    server.run({"dropDatabase": 1})
    for name, documents in scenario["docs"].items():
        server.run({"insert": name, "documents": documents})
    for name, indexes in (
        scenario.get("indexes", {}).items() if scenario.get("needsIndexes") else []
    ):
        server.run({"createIndexes": name, "indexes": indexes})
    for step in scenario["steps"]:
        step["expect"] = answer(server, step["run"])


def evaluations(source, kind):
    for names, signature in OPERATORS[kind]:
        for name in names.split() * 2:
            project = {"$project": {"r": source.call_of(name, signature, 0)}}
            yield {"aggregate": "main", "pipeline": [{"$match": {"_id": 0}}, project], "cursor": {}}


def updates(source):
    for number in range(60):
        only = {"_id": number % DOCUMENTS}
        name, operand = source.modifier()
        yield {
            "update": "main",
            "updates": [{"q": only, "u": {name: {source.path(["0", "$[]"]): operand}}}],
        }
    yield {"find": "main"}


def generate():
    indexes = [
        {"name": name, "key": key}
        for name, key in {
            "a": {"a": 1},
            "gn": {"g": 1, "n": -1},
            "bc": {"b.c": 1, "i": 1},
            "n": {"n": 1},
        }.items()
    ]
    plans = {
        f"{kind} expressions": lambda source, kind=kind: evaluations(source, kind)
        for kind in OPERATORS
    }
    plans |= {
        f"filters, sorts and projections {n}": lambda source: source.several(source.find, 50, 50)
        for n in (1, 2)
    }
    plans |= {
        f"pipelines {n}": lambda source: source.several(source.aggregation, 40, 40)
        for n in (1, 2, 3)
    }
    plans |= {f"updates {n}": updates for n in (1, 2)}
    for name, commands in plans.items():
        source = Operations(name)
        yield {
            "name": f"generated {name}",
            "docs": {
                "main": source.documents(DOCUMENTS if "updates" in name else 6),
                "other": source.documents(4),
            },
            "indexes": {"main": indexes, "other": indexes} if name.endswith("1") else {},
            "steps": [
                {"run": command} | ({"ordered": True} if "sort" in command else {})
                for command in commands(source)
            ],
        }


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mongod", help="URI")
    parser.add_argument("file", type=Path)
    parser.add_argument("--generate", action="store_true")
    options = parser.parse_args()
    server = Server(options.mongod, "cases", False)
    scenarios = list(
        generate() if options.generate else map(parse, options.file.read_text().splitlines())
    )
    for scenario in scenarios:
        record(server, scenario)
    options.file.write_text(
        "".join(json.dumps(plain(scenario), separators=(",", ":")) + "\n" for scenario in scenarios)
    )


if __name__ == "__main__":
    main()
