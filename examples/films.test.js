// Run with `node --test examples/films.test.js`.
const assert = require('node:assert');
const { after, before, test } = require('node:test');
const { MongoClient } = require('mongodb');
const { startSheaf } = require('./sheaf-fixture');

let server;
let client;

before(async () => {
  server = await startSheaf();
  client = await MongoClient.connect(server.address);
});

after(async () => {
  await client.close();
  await server.stop();
});

test('titles are unique', async () => {
  const films = client.db('test').collection('films');
  await films.createIndex({ title: 1 }, { unique: true });
  await films.insertOne({ title: 'Harbour Lights' });
  await assert.rejects(films.insertOne({ title: 'Harbour Lights' }), { code: 11000 });
});
