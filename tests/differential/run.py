#!/usr/bin/env python3
"""Runs generated commands on Sheaf and on mongod, and prints a small case for each difference.

Only Sheaf gets the generated indexes, so its plans are held to the answers of a plain scan.
The database `differential` is overwritten on both servers.
"""
import argparse
import sys
from collections import Counter

from bson import json_util

from explained import explanation
from operations import KINDS, Operations
from server import Server
from shrink import shrink


def answers(servers, case):
    for server in servers:
        server.load(case["docs"], case["indexes"])
    return [server.answer(case["command"]) for server in servers]


def nature(case, ours, theirs):
    """None where they agree. Shrinking keeps it, so that one fault does not turn into another."""
    if ours == theirs:
        return None
    return explanation(case, ours, theirs) or tuple(
        bool(side) and side[0].startswith("error") for side in (ours, theirs)
    )


def report(servers, case, seed, found):
    case = shrink(case, lambda candidate: nature(candidate, *answers(servers, candidate)) == found)
    ours, theirs = answers(servers, case)
    print(f"seed {seed}: {json_util.dumps(case)}")
    for name, lines, others in (("sheaf ", ours, theirs), ("mongod", theirs, ours)):
        print(
            f"  {name} {' '.join([line for line in lines if line not in others] or lines)[:500]}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sheaf", help="URI")
    parser.add_argument("mongod", help="URI")
    parser.add_argument("--operations", type=int, default=5000)
    parser.add_argument(
        "--seed",
        type=int,
        default=0,
        help="of the first hundred operations; the next have the next",
    )
    parser.add_argument("--kind", choices=sorted(set(KINDS)), help="only commands of this kind")
    parser.add_argument(
        "--show", type=int, default=5, help="how many differences to shrink and print"
    )
    parser.add_argument("--database", default="differential")
    options = parser.parse_args()
    servers = [
        Server(options.sheaf, options.database, True),
        Server(options.mongod, options.database, False),
    ]
    tally = Counter()
    for seed in range(options.seed, options.seed + options.operations // 100):
        documents, indexes, commands = Operations(seed).case(
            [options.kind] if options.kind else KINDS
        )
        for command in commands:
            case = {"docs": documents, "indexes": indexes, "command": command}
            ours, theirs = answers(servers, case)
            found = nature(case, ours, theirs)
            if found is None:
                tally["both refuse" if ours and ours[0].startswith("error") else "same answer"] += 1
            elif isinstance(found, str):
                tally[f"explained: {found}"] += 1
            else:
                tally["unexplained"] += 1
                if tally["unexplained"] <= options.show:
                    report(servers, case, seed, found)
    for outcome, count in tally.most_common():
        print(f"{count:7} {outcome}")
    return 1 if tally["unexplained"] or not tally["same answer"] else 0


if __name__ == "__main__":
    sys.exit(main())
