"""Starts the two rivals on loopback, with their loaders and shells."""

import contextlib
import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .wire import DATABASE, Link

BUILD = Path(__file__).resolve().parents[2] / "build"
SHEAF = os.environ.get("SHEAF", str(BUILD / "sheaf"))
PEERS = Path(os.environ["PEERS"]) / "bin"
MONGOSH = Path(os.environ["NODE_PATH"]) / ".bin" / "mongosh"
OFFLINE_MONGOSH = (
    'mongosh:\n  forceDisableTelemetry: true\n  updateURL: ""\n'
    '  snippetIndexSourceURLs: ""\n  snippetAutoload: false\n'
)


@dataclass
class Server:
    port: int
    link: Link
    # The words that start "import", "export", "dump" or "restore".
    tool: Callable[[str], list[str]]
    shell: list[str]
    environment: dict[str, str] = field(default_factory=dict)

    def call(self, words: list[str]) -> tuple[float, str]:
        """The seconds that a program takes, and its output."""
        start = time.perf_counter()
        done = subprocess.run(
            words, env=os.environ | self.environment, capture_output=True, text=True
        )
        if done.returncode != 0:
            raise RuntimeError(done.stderr or done.stdout)
        return time.perf_counter() - start, done.stdout

    def use(self, tool: str, *words: object) -> float:
        return self.call([*self.tool(tool), "-d", DATABASE, *map(str, words)])[0]

    def load(self, collection: str, *words: object) -> float:
        self.link.run({"drop": collection})
        return self.use("import", "-c", collection, *words)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def running(words: list[str], port: int, log: Path) -> Iterator[Link]:
    with log.open("w") as output, subprocess.Popen(words, stdout=output, stderr=output) as process:
        try:
            while True:
                with contextlib.suppress(ConnectionRefusedError):
                    link = Link(port)
                    break
                if process.poll() is not None:
                    raise RuntimeError(log.read_text()[-1000:])
                time.sleep(0.05)
            yield link
        finally:
            process.kill()


@contextlib.contextmanager
def sheaf(folder: Path) -> Iterator[Server]:
    port = free_port()
    store = ["--store", str(folder / "store.sheaf")]
    with running([SHEAF, "serve", "--port", str(port), *store], port, folder / "sheaf.log") as link:
        yield Server(
            port, link, lambda name: [SHEAF, name, *store], [SHEAF, *store, DATABASE, "--quiet"]
        )


@contextlib.contextmanager
def mongod(folder: Path) -> Iterator[Server]:
    port = free_port()
    (folder / "mongod").mkdir()
    (folder / "mongosh.yaml").write_text(OFFLINE_MONGOSH)
    words = [
        str(PEERS / "mongod"), "--dbpath", str(folder / "mongod"), "--port", str(port),
        "--bind_ip", "127.0.0.1", "--nounixsocket", "--wiredTigerCacheSizeGB", "8",
        "--setParameter", "internalQueryFrameworkControl=forceClassicEngine",
        "--setParameter", "diagnosticDataCollectionEnabled=false",
    ]  # fmt: skip
    address = f"mongodb://127.0.0.1:{port}"
    home = {
        "HOME": str(folder),
        "MONGOSH_GLOBAL_CONFIG_FILE_FOR_TESTING": str(folder / "mongosh.yaml"),
    }
    with running(words, port, folder / "mongod.log") as link:
        shell = [str(MONGOSH), "--quiet", f"{address}/{DATABASE}"]
        yield Server(
            port, link, lambda name: [f"{PEERS}/mongo{name}", "--uri", address], shell, home
        )
