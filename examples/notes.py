#!/usr/bin/env python3
"""Embeds Sheaf in Python with nothing but ctypes, and searches a few notes."""

import ctypes
import json
from collections.abc import Iterator
from typing import Any

Document = dict[str, Any]

library = ctypes.CDLL("libsheaf.so.0")
library.sheaf_open.argtypes = [ctypes.c_char_p]
library.sheaf_open.restype = ctypes.c_void_p
library.sheaf_command.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_char_p]
library.sheaf_command.restype = ctypes.c_char_p
library.sheaf_last_error.restype = ctypes.c_char_p
library.sheaf_close.argtypes = [ctypes.c_void_p]


def with_plain_longs(document: Document) -> Any:
    return int(document["$numberLong"]) if "$numberLong" in document else document


class Database:
    def __init__(self, path: str, name: str) -> None:
        self.name = name
        self.connection = library.sheaf_open(path.encode())
        if not self.connection:
            raise OSError(library.sheaf_last_error().decode())

    def close(self) -> None:
        library.sheaf_close(self.connection)
        self.connection = None

    def command(self, **body: Any) -> Document:
        text = library.sheaf_command(self.connection, self.name.encode(), json.dumps(body).encode())
        if text is None:
            raise ValueError(library.sheaf_last_error().decode())
        reply: Document = json.loads(text, object_hook=with_plain_longs)
        if not reply["ok"] or "writeErrors" in reply:
            raise RuntimeError(reply.get("writeErrors", [reply])[0]["errmsg"])
        return reply

    def find(self, collection: str, query: Document) -> Iterator[Document]:
        cursor = self.command(find=collection, filter=query)["cursor"]
        yield from cursor["firstBatch"]
        while cursor["id"]:
            cursor_id = {"$numberLong": str(cursor["id"])}
            cursor = self.command(getMore=cursor_id, collection=collection)["cursor"]
            yield from cursor["nextBatch"]


def main() -> None:
    database = Database("notes.sheaf", "app")
    database.command(createIndexes="notes", indexes=[{"key": {"text": "text"}, "name": "words"}])
    database.command(delete="notes", deletes=[{"q": {}, "limit": 0}])
    texts = ["Water the tomatoes", "Return the ladder", "Buy a tomato cage"]
    database.command(insert="notes", documents=[{"text": text} for text in texts])
    found = database.find("notes", {"$text": {"$search": "tomato"}})
    print(sorted(note["text"] for note in found))
    database.close()


if __name__ == "__main__":
    main()
