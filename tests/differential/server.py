"""Runs commands on one server, and puts its answers in a form that can be compared."""
import math

import pymongo
from bson import Decimal128, Int64, ObjectId
from pymongo.errors import OperationFailure

from values import RARE

# Programs branch on these codes. Any other refusal only has to be a refusal.
STABLE_CODES = {26, 27, 28, 40, 48, 66, 72, 85, 86, 121, 166, 171, 291, 11000}
INTERNAL_ERROR = 1


def comparable(value, by_value=False):
    """Types and field order count, and doubles agree to 12 digits. `by_value` lets 1 equal 1.0."""
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(f"{name}: {comparable(item, by_value)}" for name, item in value.items())
            + "}"
        )
    if isinstance(value, list):
        return "[" + ", ".join(comparable(item, by_value) for item in value) + "]"
    if by_value and type(value) in (int, Int64, float, Decimal128):
        return repr(float(str(value)) + 0.0)
    if isinstance(value, float):
        return f"{value:.12g}f" if math.isfinite(value) else repr(value)
    if isinstance(value, ObjectId) and value not in RARE:
        return "a new id"
    return f"{int(value)}L" if isinstance(value, Int64) else repr(value)


def refusal(code):
    return f"error {code}" if code in STABLE_CODES or code == INTERNAL_ERROR else "error"


class Server:
    def __init__(self, uri, database, has_indexes):
        client = pymongo.MongoClient(
            uri,
            directConnection=True,
            datetime_conversion="DATETIME_AUTO",
            socketTimeoutMS=20000,
            unicode_decode_error_handler="replace",
        )
        self.database = client[database]
        self.has_indexes = has_indexes
        self.documents = None
        self.indexes = None

    def run(self, command):
        return self.database.command(command, codec_options=self.database.codec_options)

    def fill(self, name):
        self.run({"delete": name, "deletes": [{"q": {}, "limit": 0}]})
        if self.documents[name]:
            self.run({"insert": name, "documents": self.documents[name]})

    def load(self, documents, indexes):
        if (documents, indexes) == (self.documents, self.indexes):
            return
        self.documents, self.indexes = documents, indexes
        for name in documents:
            if self.has_indexes:
                self.database.drop_collection(name)
            self.fill(name)
            for index in indexes[name] if self.has_indexes else []:
                try:
                    self.run({"createIndexes": name, "indexes": [index]})
                except OperationFailure:
                    pass  # The documents have parallel arrays there, or the key is taken.

    def rows(self, command):
        cursor = self.run(command)["cursor"]
        rows = cursor["firstBatch"]
        while cursor["id"]:
            cursor = self.run({"getMore": Int64(cursor["id"]), "collection": "main"})["cursor"]
            rows += cursor["nextBatch"]
        rows = [comparable(row) for row in rows]
        return rows if "sort" in command else sorted(rows)

    def written(self, command):
        """The outcome of a write, which is then undone."""
        reply = self.run(command)
        after = self.rows({"find": "main"})
        self.fill("main")
        if "writeErrors" in reply:
            return [refusal(reply["writeErrors"][0]["code"])]
        return [
            comparable({name: reply.get(name) for name in ("n", "nModified", "upserted")})
        ] + after

    def answer(self, command):
        """A list of lines."""
        try:
            if "update" in command or "delete" in command:
                return self.written(command)
            if "count" in command:
                return [str(self.run(command)["n"])]
            if "distinct" in command:
                return sorted(
                    comparable(value, by_value=True) for value in self.run(command)["values"]
                )
            return self.rows(command)
        except OperationFailure as failure:
            return [refusal(failure.code)]
