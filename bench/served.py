"""What the benchmarks of single index kinds and the soak test share: a server, data and a clock."""

import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pymongo import MongoClient
from pymongo.database import Database

BUILD = Path(__file__).resolve().parent.parent / "build"
SHEAF = os.environ.get("SHEAF", str(BUILD / "sheaf"))
GENERATOR = BUILD / "bench" / "sheaf-generate"

Document = dict[str, Any]


@dataclass
class Served:
    """`sheaf serve` on a store in a scratch folder."""

    folder: Path
    process_id: int
    database: Database[Document]

    @property
    def store(self) -> Path:
        return self.folder / "store.sheaf"

    def generate(self, shape: str, count: int) -> Path:
        path = self.folder / f"{shape}.json"
        with path.open("wb") as output:
            subprocess.run([str(GENERATOR), shape, str(count)], stdout=output, check=True)
        return path

    def load(self, path: Path, collection: str) -> None:
        flags = ["--store", str(self.store), "-d", self.database.name, "-c", collection]
        subprocess.run([SHEAF, "import", str(path), *flags], stderr=subprocess.DEVNULL, check=True)

    def index_bytes(self, collection: str, index: str) -> int:
        return int(self.database.command("collStats", collection)["indexSizes"][index])


@contextlib.contextmanager
def serve() -> Iterator[Served]:
    with tempfile.TemporaryDirectory(prefix="sheaf-bench-") as name:
        words = [SHEAF, "serve", "--port", "0", "--store", f"{name}/store.sheaf"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                with MongoClient[Document](server.stdout.readline().split()[-1]) as client:
                    yield Served(Path(name), server.pid, client["bench"])
            finally:
                server.terminate()


def milliseconds(work: Callable[[], object], runs: int = 9) -> float:
    """The median time of `work`."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def print_table(heading: list[str], rows: list[list[str]]) -> None:
    for row in [heading, ["---"] * len(heading), *rows]:
        print("| " + " | ".join(row) + " |")
    print()
