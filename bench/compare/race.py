"""Times each piece of work on every server in turn, and checks that their answers agree."""

import json
import re
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bson

from . import workloads
from .report import Row
from .servers import BUILD, Server
from .shapes import Draw, Shape
from .wire import DATABASE, Document, Link, encode, exchange_together, results_of
from .workloads import COLLECTION, DURABLY, Workload

CLIENTS = 16
INSERTS_PER_CLIENT = 400
SHELL_LOOKUPS = 5000
LABELS = 100_000
LONG_SECONDS = 3
# Decoding a larger answer would take longer than all the rest, so only its size is compared.
LARGEST_COMPARED = 20_000_000


def comparable(result: Any) -> str:
    """Without the ids that each side has drawn for itself, and with ten digits of a double."""
    if isinstance(result, dict):
        return str(
            {
                name: comparable(value)
                for name, value in result.items()
                if not isinstance(value, bson.ObjectId)
            }
        )
    return f"{result:.10g}" if isinstance(result, float) else repr(result)


def steadily(work: Callable[[], float]) -> float:
    """The median of three runs, or one run if that is long enough to even out the noise."""
    first = work()
    return first if first > LONG_SECONDS else statistics.median([first, work(), work()])


def answer_of(replies: list[bytes]) -> object:
    size = sum(map(len, replies))
    return (
        round(size, -6) if size > LARGEST_COMPARED else sorted(map(comparable, results_of(replies)))
    )


class Race:
    def __init__(self, servers: list[Server], shape: Shape, draw: Draw, only: str) -> None:
        self.servers = servers
        self.shape = shape
        self.draw = draw
        self.only = only
        self.rows: list[Row] = []

    def wants(self, name: str) -> bool:
        return re.search(self.only, name) is not None

    def record(
        self, name: str, floor: float, seconds: list[float], is_like_for_like: bool = True
    ) -> None:
        row = Row(
            name, floor, seconds[0], seconds[1] if len(seconds) > 1 else None, is_like_for_like
        )
        self.rows.append(row)
        print(row.line(), flush=True)

    def on_each(self, work: Callable[[Server], float]) -> list[float]:
        """Waits until each server has written what it has put off, which would slow the next."""
        seconds = []
        for server in self.servers:
            seconds.append(work(server))
            server.link.exchange(encode({"fsync": 1}, "admin"))
        return seconds

    def everywhere(self, command: Document) -> None:
        self.on_each(lambda server: server.link.checked(command))

    def time(self, workload: Workload) -> None:
        if not self.wants(workload.name):
            return
        commands = [workload.command() for _ in range(workload.repeats)]
        answers = []

        def run(server: Server) -> float:
            runs = [server.link.timed(command) for command in commands]
            answers.append([answer_of(replies) for _, replies in runs])
            return statistics.median(seconds for seconds, _ in runs)

        seconds = self.on_each(run)
        if answers[0] != answers[-1]:
            command = next(
                command for command, *pair in zip(commands, *answers) if pair[0] != pair[1]
            )
            raise RuntimeError(f"the answers differ for {command}")
        self.record(workload.name, workload.floor, seconds)

    def repeat(self, name: str, floor: float, work: Callable[[Server], float]) -> None:
        self.record(name, floor, self.on_each(lambda server: steadily(partial(work, server))))

    def load(self, lines: Path, array: Path) -> None:
        if self.wants("import an array"):
            self.repeat(
                "import an array", 10, lambda side: side.load(COLLECTION, "--jsonArray", array)
            )
        self.repeat("import JSON Lines", 10, lambda side: side.load(COLLECTION, lines))
        labels = [{"_id": number, "name": f"label {number % 50}"} for number in range(LABELS)]
        self.everywhere({"insert": "labels", "documents": labels})

    def move_files(self, folder: Path) -> None:
        """Both sides read back the same files: those of the side that wrote last."""
        columns = f"{self.shape.text},{self.shape.number},{self.shape.few}"
        table, dumped = folder / "rows.csv", folder / DATABASE / f"{COLLECTION}.bson"

        def write(side: Server, tool: str, file: Path, *flags: object) -> float:
            file.unlink(missing_ok=True)
            return side.use(
                tool, "-c", COLLECTION, "-o", folder if tool == "dump" else file, *flags
            )

        def read(side: Server, tool: str, *words: object) -> float:
            seconds = side.use(tool, "-c", "copy", *words)
            if side.link.run({"count": "copy"}) != side.link.run({"count": COLLECTION}):
                raise RuntimeError(f"{tool} has lost documents")
            side.link.run({"drop": "copy"})
            return seconds

        works: dict[str, Callable[[Server], float]] = {
            "export JSON": lambda side: write(side, "export", folder / "lines.json.out"),
            "export CSV": lambda side: write(side, "export", table, "--type=csv", "-f", columns),
            "import CSV": lambda side: read(side, "import", "--type=csv", "--headerline", table),
            "dump": lambda side: write(side, "dump", dumped),
            "restore": lambda side: read(side, "restore", dumped),
        }
        if any(map(self.wants, works)):
            for name, work in works.items():
                self.repeat(name, 5, work)

    def build_indexes(self) -> None:
        def build(name: str, key: Document, side: Server) -> float:
            # The first run has nothing to drop, so the reply does not matter.
            side.link.exchange(encode({"dropIndexes": COLLECTION, "index": name}))
            return side.link.checked(
                {"createIndexes": COLLECTION, "indexes": [{"key": key, "name": name}]}
            )

        for name, key in workloads.index_builds(self.shape).items():
            if name != "wildcard" or self.wants("build a wildcard index"):
                self.repeat(f"build a {name} index", 5, partial(build, name, key))
                if name == "wildcard":
                    self.everywhere({"dropIndexes": COLLECTION, "index": name})
        self.on_each(partial(build, "few", {self.shape.few: 1}))

    def insert_together(self, collection: str, floor: float, remark: str = "") -> None:
        name = f"durable insert from {CLIENTS} clients{remark}"
        documents = self.draw.random.choices(self.draw.sample, k=CLIENTS * INSERTS_PER_CLIENT)
        requests = [
            encode({"insert": collection, "documents": [document], **DURABLY})
            for document in documents
        ]

        def run(server: Server) -> float:
            links = [Link(server.port) for _ in range(CLIENTS)]
            start = time.perf_counter()
            replies = exchange_together(links, requests)
            seconds = time.perf_counter() - start
            results_of(replies)
            return seconds / len(requests)

        if self.wants(name):
            self.record(name, floor, self.on_each(run))

    def use_shells(self) -> None:
        def loop(query: str) -> Callable[[Server], float]:
            script = (
                f"const start = Date.now(); for (let i = 0; i < {SHELL_LOOKUPS}; i++) {query};"
                "print(Date.now() - start)"
            )
            return (
                lambda server: float(server.call([*server.shell, "--eval", script])[1])
                / 1000
                / SHELL_LOOKUPS
            )

        def start(server: Server) -> float:
            return statistics.median(
                server.call([*server.shell, "--eval", "db.labels.findOne()"])[0] for _ in range(5)
            )

        works = {
            "shell: start and one query": start,
            "shell: one document by _id": loop(f"db.labels.findOne({{_id: i * 7919 % {LABELS}}})"),
            "shell: a short sorted page": loop(
                "db.labels.find({_id: {$gte: i * 7}}).sort({_id: 1}).limit(10).toArray()"
            ),
        }
        for name, work in works.items():
            if self.wants(name):
                self.record(name, 10, self.on_each(work), False)

    def use_library(self, store: Path) -> None:
        name = "in-process: one document by _id"
        if self.wants(name) and len(self.servers) > 1:
            address = f"mongodb://127.0.0.1:{self.servers[1].port}"
            words = [
                str(BUILD / "bench" / "sheaf-in-process"),
                str(store),
                address,
                DATABASE,
                "labels",
            ]
            figures = json.loads(self.servers[0].call(words)[1])
            self.record(
                name,
                10,
                [figures["sheaf_microseconds"] / 1e6, figures["mongod_microseconds"] / 1e6],
                False,
            )

    def churn(self) -> None:
        """Updates a sixth of the documents, and deletes and inserts another sixth, all at random."""
        sixth = {"$mod": [{"$add": [{"$strLenBytes": f"${self.shape.text}"}, self.shape.size]}, 6]}
        grown = {
            "q": {"$expr": {"$eq": [sixth, 0]}},
            "u": {"$set": {"note2": "seen again"}},
            "multi": True,
        }
        self.everywhere({"update": COLLECTION, "updates": [grown]})
        gone = {"$expr": {"$eq": [sixth, 1]}}
        documents = self.servers[0].link.run(workloads.find(gone, projection={"_id": 0}))
        self.draw.random.shuffle(documents)
        self.everywhere({"delete": COLLECTION, "deletes": [{"q": gone, "limit": 0}]})
        for first in range(0, len(documents), 5000):
            self.everywhere({"insert": COLLECTION, "documents": documents[first : first + 5000]})

    def sizes(self) -> str:
        lines = []
        for name, server in zip(("Sheaf", "mongod"), self.servers):
            sizes = bson.decode(bytes(server.link.exchange(encode({"collStats": COLLECTION}))))
            parts = {"size": "BSON", "storageSize": "records", "totalIndexSize": "indexes"}
            lines.append(
                f"{name}: "
                + ", ".join(
                    f"{sizes[field] / 1e6:.1f} MB of {what}" for field, what in parts.items()
                )
            )
        return "\n".join(lines)
