"""The same scans and groups in DuckDB and SQLite, for scale. Both have the films in typed columns."""

import json
import re
import sqlite3
import statistics
import subprocess
import time
from pathlib import Path

from .report import duration
from .servers import PEERS

# The work, in DuckDB's SQL and in SQLite's.
QUERIES = {
    "unindexed filter": (
        "SELECT count(*) FROM films WHERE year = 1950 AND list_contains(genres, 'Drama')",
        "SELECT count(*) FROM films WHERE year = 1950 AND 'Drama' IN (SELECT value FROM json_each(genres))",
    ),
    "top 10": ("SELECT title FROM films ORDER BY title DESC, year LIMIT 10",) * 2,
    "group": (
        'SELECT year, count(*) n, avg(len("cast")) FROM films GROUP BY 1 ORDER BY n DESC LIMIT 10',
        'SELECT year, count(*) n, avg(json_array_length("cast")) FROM films GROUP BY 1 ORDER BY n DESC LIMIT 10',
    ),
    "unwind and group": (
        'SELECT a, count(*) n FROM (SELECT unnest("cast") a FROM films) GROUP BY 1 ORDER BY n DESC LIMIT 10',
        'SELECT value, count(*) n FROM films, json_each(films."cast") GROUP BY 1 ORDER BY n DESC LIMIT 10',
    ),
}
REPEATS = 3


def time_duckdb(lines: Path) -> list[float]:
    script = [f"CREATE TABLE films AS FROM read_json('{lines}');", ".timer on"]
    script += [f"{queries[0]};" for queries in QUERIES.values() for _ in range(REPEATS)]
    output = subprocess.run(
        [PEERS / "duckdb"], input="\n".join(script), capture_output=True, text=True, check=True
    ).stdout
    times = [float(seconds) for seconds in re.findall(r"real ([\d.]+)", output)]
    return [statistics.median(times[at : at + REPEATS]) for at in range(0, len(times), REPEATS)]


def time_sqlite(lines: Path) -> list[float]:
    database = sqlite3.connect(":memory:")
    database.execute('CREATE TABLE films (title, year, "cast", genres)')
    with lines.open() as file:
        rows = (
            (film["title"], film["year"], json.dumps(film["cast"]), json.dumps(film["genres"]))
            for film in map(json.loads, file)
        )
        database.executemany("INSERT INTO films VALUES (?, ?, ?, ?)", rows)

    def once(query: str) -> float:
        start = time.perf_counter()
        database.execute(query).fetchall()
        return time.perf_counter() - start

    return [
        statistics.median(once(queries[1]) for _ in range(REPEATS)) for queries in QUERIES.values()
    ]


def print_for_scale(lines: Path) -> None:
    print("\n| Work | DuckDB | SQLite |\n| --- | ---: | ---: |")
    for name, duckdb, sqlite in zip(QUERIES, time_duckdb(lines), time_sqlite(lines)):
        print(f"| {name} | {duration(duckdb)} | {duration(sqlite)} |")
