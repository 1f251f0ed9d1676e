// Writes in every way until it is killed. After each acknowledged write it prints a line with a
// name and the least value which that counter must have from then on.

function acknowledge(name, value) {
  print(`${db.getName()} ${name} ${value}`);
}

function insertBatch() {
  const batch = db.batches.countDocuments() / 5;
  db.batches.insertMany([0, 1, 2, 3, 4].map((part) => ({ _id: batch * 5 + part, text: `part ${part}` })));
  acknowledge("batches", batch * 5 + 5);
}

function updateAll() {
  db.items.updateMany({}, { $inc: { round: 1 } });
  acknowledge("round", db.items.findOne().round);
}

function transfer() {
  const session = db.getMongo().startSession();
  const bank = session.getDatabase(db.getName());
  session.startTransaction();
  bank.accounts.updateOne({ _id: "from" }, { $inc: { balance: -1 } }, { upsert: true });
  bank.accounts.updateOne({ _id: "to" }, { $inc: { balance: 1 } }, { upsert: true });
  bank.receipts.insertOne({});
  session.commitTransaction();
  session.endSession();
  acknowledge("receipts", db.receipts.countDocuments());
}

function rebuildIndexes() {
  db.items.dropIndexes();
  db.items.createIndexes([{ round: 1 }, { name: "ngram" }, { round: "minmax" }]);
}

function expire() {
  db.expiring.createIndex({ at: 1 }, { expireAfterSeconds: 0 });
  db.expiring.insertMany(Array.from({ length: 50 }, () => ({ at: new Date() })));
}

if (db.items.countDocuments() === 0) {
  db.items.insertMany(Array.from({ length: 400 }, (_, _id) => ({ _id, round: 0, name: `item ${_id}` })));
}
print("started");
const actions = [insertBatch, updateAll, transfer, rebuildIndexes, expire];
while (true) {
  actions[Math.floor(Math.random() * actions.length)]();
}
