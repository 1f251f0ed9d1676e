"""Gives Sheaf and mongod the same work in one run, and prints medians and ratios as Markdown."""

import argparse
import contextlib
import json
import subprocess
import tempfile
from pathlib import Path

from bson import json_util

from . import others, report, servers, workloads
from .race import Race
from .shapes import SHAPES, Draw
from .wire import Document

SAMPLE_SIZE = 2000


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--shape", choices=SHAPES, default="films")
    parser.add_argument("--count", type=int, default=1_000_000, help="documents to generate")
    parser.add_argument("--file", type=Path, help="the full path of a JSON array to use instead")
    parser.add_argument("--only", default="", metavar="REGEX", help="the rows to time")
    parser.add_argument("--alone", action="store_true", help="leave out mongod")
    parser.add_argument(
        "--churn", action="store_true", help="first change a third of the documents"
    )
    parser.add_argument("--others", action="store_true", help="add DuckDB and SQLite, on films")
    parser.add_argument(
        "--chart", type=Path, metavar="SVG", help="the full path of a chart to write"
    )
    return parser.parse_args()


def write_data(arguments: argparse.Namespace, lines: Path, array: Path) -> list[Document]:
    """Writes the documents in both forms, and gives a sample of them."""
    if arguments.file:
        documents = json.loads(arguments.file.read_text())
        arguments.count = len(documents)
        array.write_text(json.dumps(documents))
        lines.write_text("".join(json.dumps(document) + "\n" for document in documents))
    else:
        words = [
            str(servers.BUILD / "bench" / "sheaf-generate"),
            arguments.shape,
            str(arguments.count),
        ]
        for path, flags in ((lines, ""), (array, "--array")):
            with path.open("wb") as output:
                subprocess.run([*words, *flags.split()], stdout=output, check=True)
    step = max(arguments.count // SAMPLE_SIZE, 1)
    with lines.open() as file:
        return [json_util.loads(line) for number, line in enumerate(file) if number % step == 0]


def run(race: Race, arguments: argparse.Namespace, folder: Path) -> None:
    print(report.HEADING)
    race.load(folder / "lines.json", folder / "array.json")
    race.move_files(folder)
    if arguments.churn:
        race.churn()
    for workload in workloads.without_indexes(race.shape, race.draw):
        race.time(workload)
    race.build_indexes()
    for workload in workloads.with_indexes(race.shape, race.draw):
        race.time(workload)
    race.use_shells()
    race.use_library(folder / "store.sheaf")
    sizes = race.sizes()
    for workload in workloads.writes(race.shape, race.draw):
        race.time(workload)
    race.insert_together("plain", 2)
    race.insert_together(workloads.COLLECTION, 1, ", with 5 indexes")
    print(f"\n{sizes}")


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="sheaf-bench-") as name:
        folder = Path(name)
        draw = Draw(write_data(arguments, folder / "lines.json", folder / "array.json"))
        with contextlib.ExitStack() as stack:
            starters = [servers.sheaf] if arguments.alone else [servers.sheaf, servers.mongod]
            rivals = [stack.enter_context(start(folder)) for start in starters]
            race = Race(rivals, SHAPES[arguments.shape], draw, arguments.only)
            run(race, arguments, folder)
        if not arguments.alone:
            print(f"Geometric mean of the wire and loader rows: {report.overall(race.rows):.1f}x")
        if arguments.chart:
            arguments.chart.write_text(report.chart(race.rows))
        if arguments.others:
            others.print_for_scale(folder / "lines.json")


main()
