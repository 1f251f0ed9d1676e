// What a Mongoose application does, against the server at the address given.
const assert = require('node:assert/strict');
const mongoose = require('mongoose');

const Author = mongoose.model('Author', new mongoose.Schema({
  name: { type: String, required: true, unique: true },
  seen: { type: Date, expires: 3600 },
}));
const Book = mongoose.model('Book', new mongoose.Schema({
  title: { type: String, text: true },
  author: { type: mongoose.Schema.Types.ObjectId, ref: 'Author', index: true },
  tags: [String],
}, { optimisticConcurrency: true }));

async function main() {
  await mongoose.connect(process.argv[2], { dbName: 'mongoose' });
  await Promise.all([Author.init(), Book.init()]);
  await Author.collection.createIndex({ stray: 1 });
  assert.deepEqual(await mongoose.syncIndexes(), { Author: ['stray_1'], Book: [] });

  const ann = await Author.create({ name: 'Ann' });
  await assert.rejects(Author.create({ name: 'Ann' }), { code: 11000, keyValue: { name: 'Ann' } });
  await Book.create({ title: 'Baking Bread', author: ann, tags: ['food'] });
  const book = await Book.findOne({ $text: { $search: 'bake' } }).populate('author');
  assert.equal(book.author.name, 'Ann');

  const stale = await Book.findById(book._id);
  book.tags.push('home');
  await book.save();
  await assert.rejects(stale.set('title', 'Late').save(), { name: 'VersionError' });

  const addAuthor = (name, last) => mongoose.connection.transaction(async session => {
    const [author] = await Author.create([{ name }], { session });
    await Book.updateOne({}, { author }, { session });
    last();
  });
  await addAuthor('Bo', () => {});
  await assert.rejects(addAuthor('Cy', () => assert.fail('undo')), /undo/);
  assert.deepEqual((await Author.distinct('name')).sort(), ['Ann', 'Bo']);
  assert.equal((await Book.findOne().populate('author')).author.name, 'Bo');
  await mongoose.disconnect();
}

main();
