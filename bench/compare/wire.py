"""A client so thin that it does not hide the server: it sends bytes encoded beforehand."""

import selectors
import socket
import struct
import time
from typing import Any

import bson

Document = dict[str, Any]
DATABASE = "bench"

OP_MSG = 2013
BODY_OFFSET = 21
CURSOR_ID = b"\x12id\x00"
# In both servers' replies the id follows the batch.
TAIL_BYTES = 120


def encode(command: Document, database: str = DATABASE) -> bytes:
    body = bson.encode({**command, "$db": database})
    return struct.pack("<iiiiIB", BODY_OFFSET + len(body), 1, 0, OP_MSG, 0, 0) + body


class Link:
    """One connection."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.buffer = memoryview(bytearray(48_000_000))

    def exchange(self, request: bytes) -> memoryview:
        """The reply's body, which the next exchange overwrites."""
        self.socket.sendall(request)
        return self.receive()

    def receive(self) -> memoryview:
        received = 0
        while received < 4 or received < int.from_bytes(self.buffer[:4], "little"):
            count = self.socket.recv_into(self.buffer[received:])
            if count == 0:
                raise ConnectionError("the server has closed the connection")
            received += count
        return self.buffer[BODY_OFFSET:received]

    def timed(self, command: Document) -> tuple[float, list[bytes]]:
        """The seconds until the last batch has come, and the replies."""
        request = encode(command)
        seconds = 0.0
        replies = []
        while True:
            start = time.perf_counter()
            reply = self.exchange(request)
            seconds += time.perf_counter() - start
            tail = bytes(reply[-TAIL_BYTES:])
            replies.append(bytes(reply))
            at = tail.rfind(CURSOR_ID) + len(CURSOR_ID)
            cursor = (
                int.from_bytes(tail[at : at + 8], "little", signed=True) if CURSOR_ID in tail else 0
            )
            if cursor == 0:
                return seconds, replies
            request = encode(
                {"getMore": bson.Int64(cursor), "collection": next(iter(command.values()))}
            )

    def checked(self, command: Document) -> float:
        """The seconds that a command takes, which must succeed."""
        seconds, replies = self.timed(command)
        results_of(replies)
        return seconds

    def run(self, command: Document) -> list[Any]:
        return results_of(self.timed(command)[1])


def exchange_together(links: list[Link], requests: list[bytes]) -> list[bytes]:
    """Keeps one request under way on each link. Threads would wait for Python's own lock."""
    replies: list[bytes] = []
    unsent = iter(requests)
    with selectors.DefaultSelector() as selector:
        for link in links:
            selector.register(link.socket, selectors.EVENT_READ, link)
            link.socket.sendall(next(unsent))
        while len(replies) < len(requests):
            for ready, _ in selector.select():
                replies.append(bytes(ready.data.receive()))
                if request := next(unsent, None):
                    ready.data.socket.sendall(request)
    return replies


def results_of(replies: list[bytes]) -> list[Any]:
    """The documents, values or counts of some replies. Raises if one reports a failure."""
    results: list[Any] = []
    for reply in map(bson.decode, replies):
        if not reply["ok"] or "writeErrors" in reply:
            raise RuntimeError(str(reply)[:500])
        cursor = reply.get("cursor", {})
        results += (
            cursor.get("firstBatch", []) + cursor.get("nextBatch", []) + reply.get("values", [])
        )
        results += [{name: reply[name]} for name in ("n", "nModified") if name in reply]
    return results
