#pragma once

#include <set>

#include "bson/json.h"
#include "catalog/index_build.h"
#include "catalog/writer.h"
#include "support/temporary_directory.h"

namespace sheaf::index {

using Ids = std::set<uint64_t>;

/// A collection with one index beside that on `_id`, which tests search without the planner.
class IndexedCollection {
 public:
  /// `key_and_options` is the inside of a JSON object.
  void create_index(const std::string& key_and_options) {
    const bson::Document specification =
        bson::from_json(R"({"name": "x", )" + key_and_options + "}");
    const bson::View view = specification;
    catalog::Progress progress;
    catalog::create_indexes(catalog_, name_, {&view, 1}, {1, 1 << 20, interrupt_, progress});
  }

  void write(FunctionRef<void(catalog::Writer&)> work) {
    store_.write([&](storage::Transaction& transaction) {
      const catalog::WriteTarget target{catalog_, transaction};
      catalog::Writer writer(target, target.open_or_create(name_), {});
      work(writer);
      writer.finish();
    });
  }

  /// What one filter matches, and what each offer of the index finds for it.
  struct Search {
    Ids matches;
    std::vector<Ids> found;
    /// Whether some offer has given a record twice, or one that fails a conjunct it calls exact.
    bool broke_promise = false;
  };

  Search search(bson::View specification) {
    const storage::Transaction snapshot = store_.read();
    const catalog::CollectionPointer collection = catalog_.get(snapshot, name_);
    const catalog::CollectionIndex& index = *collection->index_named("x");
    storage::RecordCursor records(snapshot, collection->documents());
    Arena arena;
    expr::Context context{.arena = &arena};
    const expr::FilterPointer filter = expr::parse_filter(specification, {.arena = &arena});
    const auto select = [&](storage::RecordRange range, const expr::Filter* test, Ids& ids) {
      for (storage::Record record; records.read(range, {&record, 1}) == 1;) {
        if (test == nullptr || test->matches(bson::View(record.payload().data()), context)) {
          ids.insert(record.id.value);
        }
      }
    };
    Search search;
    select({}, filter.get(), search.matches);

    const std::vector<expr::FilterPointer> conjuncts = expr::conjuncts(filter);
    Offers offers;
    index.kind->offer({.conjuncts = conjuncts}, index.state(), offers);
    for (const auto& access : offers.accesses) {
      Ids& found = search.found.emplace_back();
      for (const Hit& hit : read_all(*access, snapshot)) {
        search.broke_promise |= !found.insert(hit.id.value).second;
        for (const expr::FilterPointer& exact : access->exact) {
          search.broke_promise |=
              !exact->matches(bson::View(records.get(hit.id).payload().data()), context);
        }
      }
    }
    if (offers.block_filter) {
      Ids& found = search.found.emplace_back();
      const storage::RecordRange extent = records.extent();
      for (const storage::RecordRange range : offers.block_filter->narrow(snapshot, {&extent, 1})) {
        select(range, nullptr, found);
      }
    }
    return search;
  }

  uint64_t summary_bytes() {
    const storage::Transaction snapshot = store_.read();
    return snapshot.size_of(catalog_.get(snapshot, name_)->index_named("x")->state().summaries)
        .bytes;
  }

 private:
  std::vector<Hit> read_all(const Access& access, const storage::Transaction& snapshot) const {
    Arena arena;
    Reading reading{snapshot, interrupt_, arena};
    std::vector<Hit> hits;
    const std::unique_ptr<Reader> reader = access.open(false);
    while (reader->read(reading, 7, hits)) {
      reader->suspend();
    }
    return hits;
  }

  test::TemporaryDirectory directory_;
  storage::Store store_{directory_ / "store.sheaf", false};
  catalog::Catalog catalog_{store_};
  catalog::Name name_{"test", "indexed"};
  Interrupt interrupt_;
};

}  // namespace sheaf::index
