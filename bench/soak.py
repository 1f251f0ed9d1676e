#!/usr/bin/env python3
"""Runs a mixed load on a server, and fails unless its memory and its file end level.

Documents arrive, change and expire at a steady rate, and every five minutes a cursor and a
transaction are abandoned. Level means that the last third of the run is no more than a tenth above
the middle third.
"""

import argparse
import datetime
import random
import re
import subprocess
import sys
import time
from pathlib import Path

from served import SHEAF, Served, serve

LIFETIME_SECONDS = 10
ROUNDS_PER_SECOND = 10
ABANDON_SECONDS = 300
ACCOUNTS = 1000
TOLERANCE = 1.1


def prepare(served: Served) -> None:
    events = served.database.events
    events.create_index("at", expireAfterSeconds=LIFETIME_SECONDS)
    events.create_index([("account", 1), ("tags", 1)])
    for kind in ("text", "ngram", "tokenbloom"):
        events.create_index([("note", kind)])
    served.database.accounts.insert_many({"_id": id, "balance": 0} for id in range(ACCOUNTS))


def work(served: Served, chooser: random.Random) -> None:
    events, accounts = served.database.events, served.database.accounts
    account = chooser.randrange(ACCOUNTS)
    word = f"word{chooser.getrandbits(32):x}"
    now = datetime.datetime.now(datetime.timezone.utc)
    events.insert_many(
        {"at": now, "account": account, "tags": [part, -part], "note": f"{word} part {part}"}
        for part in range(20)
    )
    events.update_many({"account": account}, {"$set": {"padding": "x" * chooser.randrange(3000)}})
    assert events.count_documents({"note": {"$regex": word}}) == 20
    assert events.count_documents({"$text": {"$search": word}}) == 20
    list(events.aggregate([{"$group": {"_id": "$account", "count": {"$sum": 1}}}]))
    with served.database.client.start_session() as session, session.start_transaction():
        for id, amount in ((account, 1), ((account + 1) % ACCOUNTS, -1)):
            accounts.update_one({"_id": id}, {"$inc": {"balance": amount}}, session=session)


def abandon(served: Served) -> object:
    """Returns a cursor and a transaction, which the driver leaves open while they are kept."""
    cursor = served.database.accounts.find(batch_size=2)
    cursor.next()
    session = served.database.client.start_session()
    session.start_transaction()
    served.database.accounts.insert_one({"balance": 1}, session=session)
    return cursor, session


def sizes(served: Served) -> tuple[float, float]:
    """The heap and the file in MB. Mapped pages of the file are the system's to drop."""
    heap = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{served.process_id}/status").read_text())
    assert heap is not None
    return int(heap[1]) / 2**10, served.store.stat().st_size / 2**20


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", type=float, nargs="?", default=20)
    seconds = parser.parse_args().minutes * 60
    chooser = random.Random(1)
    samples = []
    abandoned = []
    with serve() as served:
        prepare(served)
        start = time.monotonic()
        for round in range(int(seconds * ROUNDS_PER_SECOND)):
            if round % (ABANDON_SECONDS * ROUNDS_PER_SECOND) == 0:
                abandoned.append(abandon(served))
            work(served, chooser)
            samples.append(sizes(served))
            if round % (60 * ROUNDS_PER_SECOND) == 0:
                print("heap {:.1f} MB, file {:.1f} MB".format(*samples[-1]), flush=True)
            time.sleep(max(0, start + round / ROUNDS_PER_SECOND - time.monotonic()))
        assert sum(account["balance"] for account in served.database.accounts.find()) == 0
        subprocess.run([SHEAF, "check", "--store", str(served.store)], check=True)

    third = len(samples) // 3
    level = True
    for column, name in enumerate(("heap", "file")):
        middle = max(sample[column] for sample in samples[third : 2 * third])
        last = max(sample[column] for sample in samples[2 * third :])
        print(f"{name}: at most {middle:.1f} MB in the middle third, {last:.1f} MB in the last")
        level &= last <= middle * TOLERANCE
    return 0 if level else 1


if __name__ == "__main__":
    sys.exit(main())
