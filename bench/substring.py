#!/usr/bin/env python3
"""Times a selective substring: Sheaf's ngram index, its scan, SQLite's FTS5 trigram index, mongod.

Sheaf's and mongod's times include the driver and a loopback round trip; SQLite runs in this
process. The time of a bare round trip is given beside them.
"""

import argparse
import json
import random
import re
import sqlite3
from functools import partial

from pymongo import MongoClient
from pymongo.collection import Collection
from served import Document, milliseconds, print_table, serve

LENGTH = 12
QUERIES = 5


def selective_substrings(titles: list[str]) -> list[str]:
    """Parts from the middle of titles, each in at most one title of 10,000."""
    chooser = random.Random(1)
    folded = "\n".join(titles).lower()
    long_titles = [title.lower() for title in titles if len(title) >= LENGTH + 4]
    parts: list[str] = []
    while len(parts) < QUERIES:
        part = chooser.choice(long_titles)[2 : 2 + LENGTH]
        if folded.count(part) <= max(len(titles) // 10_000, 10):
            parts.append(part)
    return parts


def find(films: Collection[Document], part: str, hint: str | None = None) -> list[str]:
    query = {"title": {"$regex": re.escape(part), "$options": "i"}}
    cursor = films.find(query, {"_id": 0, "title": 1}, batch_size=10_000)
    return [film["title"] for film in (cursor.hint([(hint, 1)]) if hint else cursor)]


def match(sqlite: sqlite3.Connection, part: str) -> list[str]:
    phrase = '"' + part.replace('"', '""') + '"'
    return [row[0] for row in sqlite.execute("select title from films(?)", [phrase])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("titles", type=int, help="how many films to generate")
    parser.add_argument("--mongod", metavar="ADDRESS", help="uses its database sheaf_substring")
    arguments = parser.parse_args()

    with serve() as served:
        path = served.generate("films", arguments.titles)
        served.load(path, "films")
        films = served.database.films
        build = milliseconds(lambda: films.create_index([("title", "ngram")]), runs=1)
        with path.open() as lines:
            titles = [json.loads(line)["title"] for line in lines]
        sqlite = sqlite3.connect(served.folder / "titles.sqlite")
        sqlite.execute("create virtual table films using fts5(title, tokenize = trigram)")
        sqlite.executemany("insert into films values (?)", ([title] for title in titles))
        sqlite.execute("insert into films(films) values ('optimize')")
        sqlite.commit()

        ways = {
            "ngram": partial(find, films),
            "Sheaf's scan": partial(find, films, hint="$natural"),
            "FTS5": partial(match, sqlite),
        }
        if arguments.mongod:
            rival = MongoClient[Document](arguments.mongod).sheaf_substring.films
            rival.drop()
            with path.open() as lines:
                rival.insert_many(map(json.loads, lines))
            ways["mongod"] = partial(find, rival)

        rows = []
        for part in selective_substrings(titles):
            answers = [sorted(way(part)) for way in ways.values()]
            assert all(answer == answers[0] for answer in answers), f"answers differ for {part}"
            times = [f"{milliseconds(partial(way, part)):.2f}" for way in ways.values()]
            rows.append([part, str(len(answers[0])), *times])
        print_table(["substring", "matches", *(f"{name} ms" for name in ways)], rows)
        print(f"a round trip alone: {milliseconds(lambda: served.database.command('ping')):.2f} ms")
        print(f"ngram: {served.index_bytes('films', 'title_ngram')} bytes, built in {build:.0f} ms")
        if arguments.mongod:
            rival.drop()


if __name__ == "__main__":
    main()
