#!/usr/bin/env python3
"""Times the best 10 by BM25 in Sheaf and in SQLite's FTS5, and checks Sheaf's against plain BM25.

All three get the same words: the texts are reduced to lower-case ASCII letters and digits, with no
stemming and no stop words. Sheaf's time includes the driver and a loopback round trip.
"""

import argparse
import json
import lzma
import math
import re
import sqlite3
from collections import Counter
from functools import partial

from pymongo.collection import Collection
from served import Document, milliseconds, print_table, serve

QUERIES = ["vampire", "space alien invasion", "romantic comedy", "american silent drama film"]
BEST = 10
SATURATION = 1.2
LENGTH_EFFECT = 0.75


def plain_scores(texts: list[Counter[str]], query: str) -> list[float]:
    average = sum(text.total() for text in texts) / len(texts)
    scores = [0.0] * len(texts)
    for word in query.split():
        holders = [number for number, text in enumerate(texts) if word in text]
        rarity = math.log(1 + (len(texts) - len(holders) + 0.5) / (len(holders) + 0.5))
        for number in holders:
            length = 1 - LENGTH_EFFECT + LENGTH_EFFECT * texts[number].total() / average
            count = texts[number][word]
            scores[number] += rarity * count * (SATURATION + 1) / (count + SATURATION * length)
    return scores


def best_in_sheaf(films: Collection[Document], query: str) -> list[Document]:
    score = {"$meta": "searchScore"}
    cursor = films.find({"$text": {"$search": query}}, {"_id": 1, "score": score})
    return list(cursor.sort([("score", score)]).limit(BEST))


def best_in_sqlite(sqlite: sqlite3.Connection, query: str) -> object:
    statement = "select rowid, bm25(films) as score from films(?) order by score limit ?"
    return sqlite.execute(statement, [" OR ".join(query.split()), BEST]).fetchall()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("films", help="JSON lines, compressed with xz, with the field `extract`")
    parser.add_argument("--count", type=int, help="use only the first so many")
    arguments = parser.parse_args()
    with lzma.open(arguments.films, "rt") as lines:
        extracts = [json.loads(line).get("extract") or "" for line in lines][: arguments.count]
    texts = [words for text in extracts if (words := re.findall("[a-z0-9]+", text.lower()))]
    counts = [Counter(words) for words in texts]

    with serve() as served:
        films = served.database.films
        films.insert_many({"_id": id, "text": " ".join(words)} for id, words in enumerate(texts))
        films.create_index([("text", "text")], default_language="none")
        sqlite = sqlite3.connect(served.folder / "films.sqlite")
        sqlite.execute("create virtual table films using fts5(text)")
        sqlite.executemany("insert into films values (?)", ([" ".join(words)] for words in texts))
        sqlite.execute("insert into films(films) values ('optimize')")
        sqlite.commit()

        rows = []
        for query in QUERIES:
            scores = plain_scores(counts, query)
            expected = sorted((score for score in scores if score > 0), reverse=True)
            for film, score in zip(best_in_sheaf(films, query), expected[:BEST], strict=True):
                assert math.isclose(film["score"], score), f"ranks differ for {query}"
                assert math.isclose(scores[film["_id"]], score), f"scores differ for {query}"
            ours = milliseconds(partial(best_in_sheaf, films, query), runs=21)
            theirs = milliseconds(partial(best_in_sqlite, sqlite, query), runs=21)
            figures = [f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"]
            rows.append([query, str(len(expected)), *figures])
        print(f"{len(texts)} texts; every ranking agrees with plain BM25\n")
        print_table(["words", "matches", "Sheaf ms", "FTS5 ms", "times faster"], rows)


if __name__ == "__main__":
    main()
