// What format-1.sheaf holds. Before this script, format-1-types.json was imported as test.types.

const titles = { 6: "She runs fast", 7: "東京物語" };
db.items.insertMany(
  Array.from({ length: 20 }, (_, _id) => ({
    _id,
    number: _id * _id,
    title: titles[_id] ?? `item ${_id}`,
    tags: [_id % 2 === 0 ? "even" : "odd", "any"],
    nested: { side: _id },
    long: _id < 2 ? "x".repeat(5000) + (9 - _id) : null,
    until: new Date("9999-01-01"),
  })),
);
db.items.createIndex({ number: -1, tags: 1 }, { name: "ordered" });
db.items.createIndex({ long: 1 }, { name: "long", sparse: true });
db.items.createIndex({ number: 1, title: 1 }, { name: "collated", unique: true, collation: { locale: "fr" } });
db.items.createIndex({ until: 1 }, { name: "expiring", expireAfterSeconds: 60, partialFilterExpression: { number: 0 } });
db.items.createIndex({ number: "hashed" }, { name: "hashed" });
db.items.createIndex({ "nested.$**": 1 }, { name: "wildcard" });
db.items.createIndex({ title: "text" }, { name: "text" });
db.items.createIndex({ title: "ngram" }, { name: "ngram" });
for (const kind of ["minmax", "set"]) {
  db.items.createIndex({ number: kind }, { name: kind, granularity: 4 });
}
for (const kind of ["bloom", "tokenbloom", "ngrambloom"]) {
  db.items.createIndex({ title: kind }, { name: kind, granularity: 4 });
}

db.types.createIndex({ value: 1 });
db.types.createIndex({ value: -1 });
db.createView("typeNames", "types", [{ $project: { name: { $type: "$value" } } }]);

db.createCollection("capped", { capped: true, size: 4096, max: 2, validator: { n: { $type: "number" } } });
db.capped.insertMany([{ n: 0 }, { n: 1 }, { n: 2 }]);
