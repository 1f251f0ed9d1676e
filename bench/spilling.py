"""Times a sort, a group by a unique key and a join on N and on 10 N films, within the default budget.

usage: spilling.py [N]     (default: a million)
"""

import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from served import Document, print_table, serve

COUNT: Document = {"$group": {"_id": None, "rows": {"$sum": 1}, "last": {"$last": "$$ROOT"}}}
PIPELINES: dict[str, list[Document]] = {
    "sort": [{"$sort": {"title": 1}}, COUNT],
    "group by a unique key": [{"$group": {"_id": "$_id", "year": {"$max": "$year"}}}, COUNT],
    "join": [
        {"$lookup": {"from": "films", "localField": "_id", "foreignField": "_id", "as": "same"}},
        COUNT,
    ],
}


def heap_megabytes(process_id: int) -> int:
    lines = Path(f"/proc/{process_id}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("RssAnon")) // 1024


def measure(count: int) -> list[tuple[float, int]]:
    """The median seconds of three runs, and the most heap, of each pipeline."""
    figures = []
    with serve() as served, ThreadPoolExecutor(1) as pool:
        served.load(served.generate("films", count), "films")
        for pipeline in PIPELINES.values():
            seconds, heap = [], 0
            for _ in range(3):
                start = time.perf_counter()
                running = pool.submit(served.database.films.aggregate, pipeline)
                while wait([running], timeout=0.02).not_done:
                    heap = max(heap, heap_megabytes(served.process_id))
                seconds.append(time.perf_counter() - start)
                assert next(running.result())["rows"] == count
            figures.append((statistics.median(seconds), heap))
    return figures


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    rows = [
        [name, f"{small:.2f} s", f"{large:.2f} s", f"{large / small:.1f}x", f"{heap} MB"]
        for name, (small, _), (large, heap) in zip(PIPELINES, measure(count), measure(10 * count))
    ]
    print_table(["Work", f"{count:,}", f"{10 * count:,}", "Growth", "Most heap"], rows)


if __name__ == "__main__":
    main()
