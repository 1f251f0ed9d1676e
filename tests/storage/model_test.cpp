// Tables must behave as the standard containers do, under every kind of transaction.

#include <map>
#include <set>

#include "storage/test_store.h"
#include "support/catch.h"
#include "support/random.h"

namespace sheaf::storage {
namespace {

using test::Random;
using Position = std::pair<std::string, Entry>;

/// Thrown to abandon a write.
struct Abandoned : std::exception {};

/// Cheaper than an assertion of the framework's, of which there would be millions.
void expect(bool holds, const char* what) {
  if (!holds) {
    FAIL(what);
  }
}

struct RecordModel {
  std::map<RecordId, std::string> records;
  RecordId next{1};

  void write(Random& random, Transaction& transaction, const TestStore& tables) {
    RecordCursor cursor(transaction, tables.records);
    for (uint64_t count = random.below(60); count > 0; --count) {
      const std::string payload(random.below(random.one_in(20) ? 9000 : 200), random.pick("abc"));
      const RecordId id{random.below(next.value)};
      if (random.one_in(2)) {
        cursor.append(next, records[next] = payload);
        next = next + 1 + random.below(2);
      } else if (random.one_in(2)) {
        cursor.put(id, 1, records[id] = payload);
      } else {
        cursor.erase(id);
        records.erase(id);
      }
      if (random.one_in(10)) {
        compare(random, cursor);
      }
    }
  }

  void compare(Random& random, RecordCursor& cursor) const {
    const RecordId id{random.below(next.value + 1)};
    const std::optional<Record> record = cursor.find(id);
    expect(record ? records.at(id) == record->verified_payload() : !records.contains(id), "find");

    RecordRange range{id, random.one_in(4) ? kRecordIdLimit : id + random.below(80)};
    std::vector<std::pair<RecordId, std::string>> expected(records.lower_bound(range.begin),
                                                           records.lower_bound(range.end));
    const Order order = random.one_in(2) ? Order::kForward : Order::kBackward;
    if (order == Order::kBackward) {
      std::ranges::reverse(expected);
    }
    std::vector<std::pair<RecordId, std::string>> read;
    std::vector<Record> batch(1 + random.below(9));
    while (!range.empty()) {
      for (const Record& one : std::span(batch).first(cursor.read(range, batch, order))) {
        read.emplace_back(one.id, one.verified_payload());
      }
    }
    expect(read == expected, "read");
  }

  void compare(Random& random, const Transaction& transaction, const TestStore& tables) const {
    RecordCursor cursor(transaction, tables.records);
    for (int round = 0; round < 5; ++round) {
      compare(random, cursor);
    }
    expect(transaction.size_of(tables.records).entries == records.size(), "size");
    expect(records.empty() ? cursor.extent().empty()
                           : cursor.extent().end == records.rbegin()->first + 1,
           "extent");
  }
};

struct EntryModel {
  using Iterator = std::set<Position>::const_iterator;

  std::set<Position> entries;

  /// Keys on both sides of the length at which they are cut, and one with very many entries.
  static Position random_position(Random& random) {
    constexpr size_t kLengths[] = {1, 1, 1, 492, 494, 495, 509, 3000};
    if (random.one_in(3)) {
      return {"crowded", Entry(random.below(4000))};
    }
    return {std::string(random.pick(kLengths), random.pick(std::string_view("ax"))) +
                random.text(random.below(4), std::string_view("\0m\xFF", 3)),
            Entry(random.below(6))};
  }

  void write(Random& random, Transaction& transaction, const TestStore& tables) {
    EntryCursor writer(transaction, tables.entries);
    EntryCursor reader(transaction, tables.entries);
    const bool shrinking = random.one_in(4);
    for (uint64_t count = random.below(120); count > 0; --count) {
      Position position = random_position(random);
      if (!shrinking && !random.one_in(5)) {
        writer.insert(position.first, position.second);
        entries.insert(position);
      } else {
        if (const auto near = entries.lower_bound(position); near != entries.end() && shrinking) {
          position = *near;
        }
        expect(writer.erase(position.first, position.second) == (entries.erase(position) == 1),
               "erase");
      }
      if (random.one_in(8)) {
        compare(random, random.one_in(2) ? reader : writer);
      }
    }
  }

  Iterator before(Iterator place) const {
    return place == entries.begin() ? entries.end() : std::prev(place);
  }
  Iterator within(const std::string& key, Iterator place) const {
    return place != entries.end() && place->first == key ? place : entries.end();
  }
  Iterator after_key(const std::string& key) const { return entries.lower_bound({key + '\0', {}}); }

  /// Makes one move with both the cursor and the model.
  std::pair<bool, Iterator> step(Random& random, EntryCursor& cursor, Iterator place) const {
    const std::string& key = place->first;
    const auto first = entries.lower_bound({key, {}});
    switch (random.below(8)) {
      case 0:
        return {cursor.next_key(), after_key(key)};
      case 1:
        return {cursor.next_in_key(), within(key, std::next(place))};
      case 2: {
        const auto count = static_cast<size_t>(std::distance(first, after_key(key)));
        expect(cursor.count() == count, "count");
        if (place != first) {
          return {true, place};
        }
        std::vector<Entry> read;
        cursor.read_key(read);
        expect(std::ranges::equal(read, std::ranges::subrange(first, after_key(key)), {}, {},
                                  &Position::second),
               "read_key");
        return {cursor.next_key(), after_key(key)};
      }
      case 3:
      case 4:
        return {cursor.next(), std::next(place)};
      default:
        return {cursor.previous(), before(place)};
    }
  }

  void compare(Random& random, EntryCursor& cursor) const {
    const auto [key, entry] = random_position(random);
    const auto bound = entries.lower_bound({key, entry});
    const uint64_t kind = random.below(3);
    auto [moved, place] = kind == 0 ? std::pair(cursor.seek(key, entry), bound)
                          : kind == 1
                              ? std::pair(cursor.seek_before(key, entry), before(bound))
                              : std::pair(cursor.seek_exact(key, entry), within(key, bound));
    for (int steps = 0; steps < 12; ++steps) {
      expect(moved == (place != entries.end()), "whether the cursor moves");
      if (!moved) {
        return;
      }
      expect(Position(cursor.key(), cursor.entry()) == *place, "where the cursor is");
      std::tie(moved, place) = step(random, cursor, place);
    }
  }

  void compare(Random& random, const Transaction& transaction, const TestStore& tables) const {
    EntryCursor cursor(transaction, tables.entries);
    for (int round = 0; round < 10; ++round) {
      compare(random, cursor);
    }
    bool more = cursor.seek({});
    for (auto place = entries.begin(); place != entries.end(); ++place, more = cursor.next()) {
      expect(more && cursor.key() == place->first && cursor.entry() == place->second, "ascending");
    }
    expect(!more, "the last entry");
    more = cursor.seek_before("\xFF");
    for (auto place = entries.rbegin(); place != entries.rend();
         ++place, more = cursor.previous()) {
      expect(more && cursor.key() == place->first && cursor.entry() == place->second, "descending");
    }
    expect(!more, "the first entry");
  }
};

/// Runs `attempt`, which ends by throwing Abandoned one time in four, and keeps `model` in step.
template <typename Model>
void perhaps_abandon(Random& random, Model& model, FunctionRef<void(FunctionRef<void()>)> attempt) {
  const Model before = model;
  try {
    attempt([&] {
      if (random.one_in(4)) {
        throw Abandoned();
      }
    });
  } catch (const Abandoned&) {
    model = before;
  }
}

TEMPLATE_TEST_CASE("a table agrees with its model", "", RecordModel, EntryModel) {
  const uint64_t seed = GENERATE(range<uint64_t>(0, test::rounds("SHEAF_MODEL_ROUNDS", 3)));
  CAPTURE(seed);
  Random random(seed);
  TestStore tables;
  TestType model;
  const auto write_twice = [&](Transaction& transaction) {
    model.write(random, transaction, tables);
    perhaps_abandon(random, model, [&](FunctionRef<void()> end) {
      transaction.all_or_nothing([&] {
        model.write(random, transaction, tables);
        end();
      });
    });
  };
  for (int round = 0; round < 70; ++round) {
    const TestType old_model = model;
    const Transaction old_snapshot = tables.store.read();
    perhaps_abandon(random, model, [&](FunctionRef<void()> end) {
      tables.store.write([&](Transaction& transaction) {
        write_twice(transaction);
        end();
      });
    });
    old_model.compare(random, old_snapshot, tables);
    REQUIRE(page_faults(tables.store.file()).empty());

    TestType buffered_model = model;
    Transaction buffered = tables.store.read_with_buffered_writes();
    buffered_model.write(random, buffered, tables);
    buffered_model.compare(random, buffered, tables);
    model.compare(random, tables.store.read(), tables);
  }
}

TEST_CASE("sorted entries can be appended in pieces, and dropping a table leaves nothing behind") {
  Random random(1);
  TestStore tables;
  EntryModel model;
  while (model.entries.size() < 3000) {
    model.entries.insert(EntryModel::random_position(random));
  }
  std::string last_key;
  for (auto place = model.entries.begin(); place != model.entries.end();) {
    const std::string& key = place->first;
    std::vector<Entry> piece;
    do {
      piece.push_back(place++->second);
    } while (model.within(key, place) != model.entries.end() &&
             !random.one_in(key == "crowded" ? 400 : 3));
    tables.store.write([&](Transaction& transaction) {
      EntryCursor(transaction, tables.entries).append(key, piece, key == last_key);
    });
    last_key = key;
  }
  model.compare(random, tables.store.read(), tables);
  CHECK(page_faults(tables.store.file()).empty());

  tables.store.write([&](Transaction& transaction) {
    transaction.drop(tables.entries);
    CHECK(transaction.create_entry_table().slot == tables.entries.slot);
  });
  EntryModel().compare(random, tables.store.read(), tables);
  CHECK(page_faults(tables.store.file()).empty());
  TreeFaults faults;
  CHECK(PageReader(tables.store.file()).read_tables(faults).at(kLongKeyTable).entries == 0);
}

TEST_CASE("a buffered transaction sees its own rows and tables, even before the store exists") {
  const test::TemporaryDirectory directory;
  Store store(directory / "store.sheaf", false);
  const bool exists = GENERATE(false, true);
  if (exists) {
    store.write([](Transaction& transaction) { transaction.put_row("a/gone", "old"); });
  }
  Transaction transaction = store.read_with_buffered_writes();
  transaction.erase_row("a/gone");
  transaction.put_row("a/new", "new");
  transaction.put_row("b/other", "other");
  std::string seen;
  transaction.for_each_row("a/", [&](std::string_view key, Row row) {
    seen.append(key).append("=").append(row.verified_payload(key));
  });
  CHECK(seen == "a/new=new");
  for (int table = 0; table < 20; ++table) {
    RecordCursor records(transaction, transaction.create_record_table());
    records.append({1}, "one");
    CHECK(records.extent().size() == 1);
    EntryCursor entries(transaction, transaction.create_entry_table());
    entries.insert("key", Entry(1));
    CHECK((entries.seek_before("z") && !entries.previous()));
  }
  CHECK(store.exists() == exists);
  CHECK(!store.read().row("a/new"));
}

std::string hex(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    text += fmt::format("{:02x}", byte);
  }
  return text;
}

TEST_CASE("the bytes of format 1 never change") {
  TestStore tables;
  tables.store.write([&](Transaction& transaction) {
    RecordCursor(transaction, tables.records).put({0x0102}, 0x030405, "payload");
    transaction.put_row("key", "payload");
    EntryCursor(transaction, tables.entries).insert(std::string(496, 'a'), {{0x0102}, 0x0304});
  });
  PageReader pages(tables.store.file());
  TreeFaults faults;
  std::string stored;
  for (const auto& [name, tree] : pages.read_tables(faults)) {
    stored += fmt::format("{} {}\n", name, tree.flags);
    const auto list = [&](std::string_view key, std::string_view value) {
      stored += fmt::format("  {} {}\n", hex(key), hex(value.substr(0, 16)));
    };
    pages.walk(tree, tree.flags, list);
  }
  CHECK(stored == R"(catalog 0
  6b6579 63b8628dfeba7ed97061796c6f6164
  736c6f74732f656e7472696573 74a8fe3d4950746831
  736c6f74732f7265636f726473 8f5f572e54d0246131
e0 20
e1 20
e2 20
e3 20
long keys 0
  0000000000000000ddaaeb009af8082efebc0c67249cc50e 61616161616161616161616161616161
r0 8
  0201000000000000 000504038924c12b7061796c6f6164
r1 8
r2 8
r3 8
sheaf 0
  76657273696f6e 31
)");
  const std::string file = hex(tables.store.file().read(0, tables.store.file().size()));
  CHECK(file.contains("616161ddaaeb009af8082efebc0c67249cc50e0000000001020304"));
}

TEST_CASE("every flipped bit of a record or its id fails the checksum") {
  std::string stored(Record::kHeaderBytes + 7, '\0');
  Record::encode({7}, 3, "payload", stored.data());
  CHECK(Record{{7}, stored}.is_intact());
  CHECK(Record{{7}, stored}.version() == 3);
  for (size_t bit = 0; bit < stored.size() * 8; ++bit) {
    std::string flipped = stored;
    flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ 1 << bit % 8);
    CHECK(!Record{{7}, flipped}.is_intact());
    CHECK(!Record{{7 ^ uint64_t{1} << bit % 64}, stored}.is_intact());
  }
}

}  // namespace
}  // namespace sheaf::storage
