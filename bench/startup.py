"""Compares how soon `sheaf serve` and mongod first answer, and the memory that each uses when idle.

    python3 bench/startup.py build/sheaf PATH/TO/mongod

Both start on an empty store. It exits 1 unless Sheaf takes a fifth of the time and a tenth of the
memory, or less.
"""

import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

RUNS = 5
IDLE_SECONDS = 2
OP_MSG = 2013


def text_field(name: str, value: str) -> bytes:
    return b"\x02%s\0%s%s\0" % (name.encode(), struct.pack("<i", len(value) + 1), value.encode())


def find_message() -> bytes:
    fields = text_field("find", "c") + text_field("$db", "test")
    payload = struct.pack("<IBi", 0, 0, len(fields) + 5) + fields + b"\0"
    return struct.pack("<iiii", 16 + len(payload), 1, 0, OP_MSG) + payload


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def answers(port: int) -> bool:
    try:
        with socket.create_connection(("127.0.0.1", port)) as connection:
            connection.sendall(find_message())
            return b"firstBatch" in connection.recv(4096)
    except ConnectionError:
        return False


def resident_mebibytes(process: int) -> float:
    status = Path(f"/proc/{process}/status").read_text().split()
    return int(status[status.index("VmRSS:") + 1]) / 1024


def measure(command: Callable[[str], list[str]]) -> tuple[float, float]:
    """Milliseconds to the first answer, and mebibytes when idle."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        words = [*command(folder), "--bind_ip", "127.0.0.1", "--port", str(port)]
        with subprocess.Popen(words, stdout=subprocess.DEVNULL) as server:
            try:
                while not answers(port):
                    if server.poll() is not None:
                        sys.exit(f"{words[0]} ended with status {server.returncode}")
                    time.sleep(0.001)
                milliseconds = (time.perf_counter() - start) * 1000
                time.sleep(IDLE_SECONDS)
                return milliseconds, resident_mebibytes(server.pid)
            finally:
                server.terminate()


def main(sheaf: str, mongod: str) -> int:
    ours, theirs = [], []
    for _ in range(RUNS):
        ours.append(measure(lambda folder: [sheaf, "serve", "--store", f"{folder}/store.sheaf"]))
        theirs.append(measure(lambda folder: [mongod, "--dbpath", folder, "--nounixsocket"]))
    print(f"{f'median of {RUNS}':22}{'Sheaf':>8}{'mongod':>8}{'ratio':>8}{'wanted':>8}")
    misses = 0
    for column, (name, wanted) in enumerate([("first answer, ms", 5), ("idle memory, MiB", 10)]):
        our, their = (statistics.median(run[column] for run in runs) for runs in (ours, theirs))
        print(f"{name:22}{our:8.1f}{their:8.1f}{their / our:8.1f}{wanted:8}")
        misses += their / our < wanted
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
