// What an application of the Node driver does, against the server at the address given.
const assert = require('node:assert/strict');
const { Readable } = require('node:stream');
const { buffer } = require('node:stream/consumers');
const { pipeline } = require('node:stream/promises');
const { GridFSBucket, MongoClient } = require('mongodb');

async function main() {
  const client = await MongoClient.connect(process.argv[2], { serverApi: '1' });
  const db = client.db('node');
  const items = db.collection('items');

  await Promise.all(Array.from({ length: 300 }, (_, _id) => items.insertOne({ _id, odd: _id % 2 })));
  assert.equal((await items.find().batchSize(7).toArray()).length, 300);
  assert.deepEqual(
    await items.aggregate([{ $group: { _id: '$odd', n: { $sum: 1 } } }, { $sort: { _id: 1 } }]).toArray(),
    [{ _id: 0, n: 150 }, { _id: 1, n: 150 }]);
  await assert.rejects(items.insertMany([{ _id: 300 }, { _id: 0 }, { _id: 301 }], { ordered: false }),
    { code: 11000, insertedCount: 2 });

  const { lastErrorObject } = await items.findOneAndUpdate({ _id: 'counter' }, { $set: { n: 0 } },
    { upsert: true, includeResultMetadata: true });
  assert.equal(lastErrorObject.updatedExisting, false);
  const increment = () => client.withSession(session => session.withTransaction(async () => {
    const { n } = await items.findOne({ _id: 'counter' }, { session });
    await items.updateOne({ _id: 'counter' }, { $set: { n: n + 1 } }, { session });
  }));
  await Promise.all(Array.from({ length: 10 }, increment));
  assert.equal((await items.findOne({ _id: 'counter' })).n, 10);

  const bucket = new GridFSBucket(db);
  const contents = Buffer.alloc(1_000_000, 'sheaf');
  await pipeline(Readable.from([contents]), bucket.openUploadStream('file'));
  assert.deepEqual(await buffer(bucket.openDownloadStreamByName('file')), contents);
  await client.close();
}

main();
