"""Times how long `killOp` and `maxTimeMS` take to stop a scan, a sort, a join and an index build.

usage: stopping.py [N]     (default: a million films)

Each is stopped at several points of its run, and the longest delay is given.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

from pymongo.database import Database
from pymongo.errors import OperationFailure
from served import Document, milliseconds, print_table, serve

POINTS = [0.1, 0.3, 0.5, 0.7]
COUNT: Document = {"$group": {"_id": None, "last": {"$last": "$$ROOT"}}}
JOIN: Document = {"from": "films", "localField": "_id", "foreignField": "_id", "as": "same"}
COMMANDS: dict[str, Document] = {
    "scan": {"count": "films", "query": {"cast": {"$regex": r"(\w+) \1$"}}},
    "sort": {"aggregate": "films", "pipeline": [{"$sort": {"title": 1}}, COUNT], "cursor": {}},
    "join": {"aggregate": "films", "pipeline": [{"$lookup": JOIN}, COUNT], "cursor": {}},
    "index build": {"createIndexes": "films", "indexes": [{"key": {"$**": 1}, "name": "all"}]},
}


def time_of_failure(database: Database[Document], command: Document) -> float:
    try:
        database.command(command)
    except OperationFailure:
        return time.perf_counter()
    sys.exit(f"{command} was not stopped")


def delay_of_kill(database: Database[Document], command: Document, seconds: float) -> float:
    admin = database.client.admin
    with ThreadPoolExecutor(1) as pool:
        failure = pool.submit(time_of_failure, database, command)
        time.sleep(seconds)
        [running] = admin.command({"currentOp": 1, "ns": f"{database.name}.films"})["inprog"]
        start = time.perf_counter()
        admin.command({"killOp": 1, "op": running["opid"]})
        return failure.result() - start


def delay_of_deadline(database: Database[Document], command: Document, seconds: float) -> float:
    deadline = time.perf_counter() + seconds
    return time_of_failure(database, command | {"maxTimeMS": round(seconds * 1000)}) - deadline


def measure(database: Database[Document], command: Document) -> list[str]:
    def run() -> None:
        database.command(command)
        database.films.drop_indexes()

    whole = min(milliseconds(run, runs=1) for _ in range(2))
    delays = [
        max(delay(database, command, whole / 1000 * point) for point in POINTS) * 1000
        for delay in (delay_of_kill, delay_of_deadline)
    ]
    assert len(database.films.index_information()) == 1
    return [f"{figure:.0f} ms" for figure in (whole, *delays)]


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    with serve() as served:
        served.load(served.generate("films", count), "films")
        rows = [[name, *measure(served.database, command)] for name, command in COMMANDS.items()]
    print_table(["Work", "Left to run", "`killOp`", "`maxTimeMS`"], rows)


if __name__ == "__main__":
    main()
