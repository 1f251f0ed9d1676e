#!/usr/bin/env python3
"""Measures each kind of index on log events: its size, its cost to an import, and one query."""

import argparse
import re
import statistics
from functools import partial
from pathlib import Path
from typing import Any

from pymongo.collection import Collection
from served import Document, Served, milliseconds, print_table, serve

IMPORTS = 5
INDEXES: list[tuple[str, str | int]] = [
    ("at", 1),
    ("at", "minmax"),
    ("trace", 1),
    ("trace", "bloom"),
    ("message", "ngram"),
    ("message", "ngrambloom"),
    ("message", "tokenbloom"),
    ("status", 1),
    ("status", "set"),
]


def find_in(tree: object, name: str) -> Any:
    """The first field called `name` at any depth, or None."""
    if isinstance(tree, dict) and name in tree:
        return tree[name]
    children = tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else []
    return next((found for child in children if (found := find_in(child, name)) is not None), None)


def choose_query(logs: Collection[Document], count: int, field: str) -> Document:
    """A thousandth of the time, one trace, the rarest status, or a word that one message has."""
    first, last = (logs.find().skip(count // 2 + step).next() for step in (0, count // 1000))
    logs.update_one({"_id": first["_id"]}, {"$set": {"message": "a checksum did not match"}})
    conditions = {
        "at": {"$gte": first["at"], "$lt": last["at"]},
        "trace": first["trace"],
        "status": "failed",
        "message": re.compile(r"\bchecksum\b"),
    }
    return {field: conditions[field]}


def timed_import(served: Served, path: Path, index: tuple[str, str | int] | None) -> float:
    """Imports into an empty collection that has `index`."""
    served.database.create_collection("logs")
    if index:
        served.database.logs.create_index([index], name="measured")
    return milliseconds(partial(served.load, path, "logs"), runs=1)


def measure(served: Served, count: int, field: str) -> list[str]:
    logs = served.database.logs
    query = choose_query(logs, count, field)
    indexed = partial(logs.count_documents, query)
    scanned = partial(logs.count_documents, query, hint=[("$natural", 1)])
    assert indexed() == scanned(), f"answers differ for {query}"
    explained = logs.find(query).explain()["executionStats"]
    total = find_in(explained, "blocksTotal")
    return [
        f"{served.index_bytes('logs', 'measured') / count:.2f}",
        f"{find_in(explained, 'blocksRead') / total:.2%}" if total else "",
        f"{milliseconds(indexed):.2f}",
        f"{milliseconds(scanned):.1f}",
    ]


def judge(path: Path, count: int, index: tuple[str, str | int]) -> list[str]:
    """Imports with and without `index` take turns, each in a new store, so both meet one disk."""
    plain, indexed = [], []
    for turn in range(IMPORTS):
        with serve() as served:
            plain.append(timed_import(served, path, None))
        with serve() as served:
            indexed.append(timed_import(served, path, index))
            if turn == IMPORTS - 1:
                figures = measure(served, count, index[0])
    slowing = statistics.median(indexed) / statistics.median(plain) - 1
    return [f"{index[0]}: {index[1]}", f"{slowing:+.0%}", *figures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=int, help="how many log events to generate")
    parser.add_argument("kinds", nargs="*", help="only these, such as: 1 minmax bloom")
    arguments = parser.parse_args()
    with serve() as served:
        path = served.generate("logs", arguments.events)
        rows = [
            judge(path, arguments.events, index)
            for index in INDEXES
            if not arguments.kinds or str(index[1]) in arguments.kinds
        ]
    print_table(["index", "import", "bytes an event", "blocks read", "query ms", "scan ms"], rows)


if __name__ == "__main__":
    main()
