"""What a PyMongo application does, against the server at the address given."""

import sys
import unittest

import gridfs
import pymongo
from pymongo import DeleteOne, InsertOne, ReturnDocument, UpdateOne, errors

client = pymongo.MongoClient(sys.argv.pop(1))
db = client.pymongo


class Application(unittest.TestCase):
    def setUp(self):
        client.drop_database(db)

    def test_writes(self):
        result = db.c.bulk_write(
            [
                InsertOne({"_id": 1}),
                UpdateOne({"_id": 2}, {"$set": {"n": 1}}, upsert=True),
                DeleteOne({"_id": 1}),
            ]
        )
        self.assertEqual(
            (result.inserted_count, result.upserted_ids, result.deleted_count), (1, {1: 2}, 1)
        )
        changed = db.c.find_one_and_update(
            {}, {"$inc": {"n": 1}}, return_document=ReturnDocument.AFTER
        )
        self.assertEqual(changed, {"_id": 2, "n": 2})

    def test_one_bulk_write_over_two_collections(self):
        result = client.bulk_write(
            [
                InsertOne({"_id": 1}, namespace="pymongo.a"),
                InsertOne({"_id": 1}, namespace="pymongo.b"),
            ]
        )
        self.assertEqual(result.inserted_count, 2)
        self.assertEqual(sorted(db.list_collection_names()), ["a", "b"])

    def test_duplicate_key(self):
        db.c.create_index("name", unique=True)
        db.c.insert_one({"name": "ann"})
        with self.assertRaises(errors.DuplicateKeyError) as caught:
            db.c.insert_one({"name": "ann"})
        self.assertEqual(caught.exception.details["keyPattern"], {"name": 1})
        self.assertEqual(caught.exception.details["keyValue"], {"name": "ann"})

    def test_cursors(self):
        db.c.insert_many({"_id": number} for number in range(1000))
        for kind in (pymongo.CursorType.NON_TAILABLE, pymongo.CursorType.EXHAUST):
            found = db.c.find(cursor_type=kind, batch_size=64).sort("_id")
            self.assertEqual([document["_id"] for document in found], list(range(1000)))
        with db.c.find() as cursor:
            next(cursor)
            closed = cursor.cursor_id
        with self.assertRaises(errors.OperationFailure) as caught:
            db.command("getMore", closed, collection="c")
        self.assertEqual(caught.exception.code, 43)
        self.assertEqual(db.c.find({"_id": 5}).explain()["executionStats"]["nReturned"], 1)

    def test_time_limit(self):
        db.c.insert_one({})
        fan_out = [{"$set": {"n": {"$range": [0, 9999]}}}, {"$unwind": "$n"}]
        with self.assertRaises(errors.ExecutionTimeout):
            list(db.c.aggregate(fan_out * 3 + [{"$count": "n"}], maxTimeMS=20))

    def test_transactions(self):
        db.c.insert_one({"_id": 1, "n": 0})
        with client.start_session() as first, client.start_session() as second:
            first.start_transaction()
            second.start_transaction()
            db.c.update_one({}, {"$inc": {"n": 1}}, session=first)
            self.assertEqual(db.c.find_one(session=second)["n"], 0)
            first.commit_transaction()
            with self.assertRaises(errors.OperationFailure) as caught:
                db.c.update_one({}, {"$inc": {"n": 1}}, session=second)
                second.commit_transaction()
            self.assertTrue(caught.exception.has_error_label("TransientTransactionError"))
        self.assertEqual(db.c.find_one()["n"], 1)

    def test_gridfs(self):
        contents = bytes(range(256)) * 8000
        files = gridfs.GridFS(db)
        self.assertEqual(files.get(files.put(contents, filename="f")).read(), contents)

    def test_identity(self):
        self.assertEqual(client.server_info()["versionArray"][:2], [8, 0])


unittest.main()
