#include "catalog/salvage.h"

#include <algorithm>
#include <filesystem>

#include "base/limits.h"
#include "base/sorter.h"
#include "bson/validate.h"
#include "catalog/index_list.h"
#include "catalog/unfinished_work.h"
#include "catalog/writer.h"
#include "storage/wreck.h"

namespace sheaf::catalog {
namespace {

using Documents = std::vector<bson::Document>;
using Saved = SalvageReport::Saved;

constexpr size_t kBatchBytes = 16 * limits::kMebibyte;
/// Strays that share an `_id` go to further collections, up to this many.
constexpr size_t kStrayCollections = 64;

/// Summaries of indexes are records too.
bool is_document(const storage::Record& record) {
  return bson::is_valid(record.payload(), limits::kDocumentDepth) &&
         bson::View(record.payload().data()).front().name == "_id";
}

/// Gathers documents, and hands them on a batch at a time.
class Batcher {
 public:
  explicit Batcher(FunctionRef<void(Documents)> take) : take_(take) {}

  void add(std::string_view document) {
    documents_.emplace_back(bson::View(document.data()));
    bytes_ += document.size();
    if (bytes_ >= kBatchBytes) {
      flush();
    }
  }

  void flush() {
    bytes_ = 0;
    take_(std::exchange(documents_, {}));
  }

 private:
  FunctionRef<void(Documents)> take_;
  Documents documents_;
  size_t bytes_ = 0;
};

class Salvage {
 public:
  Salvage(const storage::DataFile& source, const std::string& target,
          const BuildResources& resources)
      : wreck_(source), store_(target, true), resources_(resources) {}

  SalvageReport run() {
    std::vector<std::pair<Name, Definition>> known;
    for (const auto& [key, payload] : wreck_.rows()) {
      if (const std::optional<Name> name = name_in_row_key(key)) {
        known.emplace_back(*name, Definition::from_bson(bson::View(payload.data())));
      }
    }
    store_.file();
    for (const auto& [name, definition] : known) {
      copy_collection(name, definition);
    }
    if (!wreck_.has_all_rows()) {
      report_.losses.emplace_back("the catalog is damaged, so whole collections may be missing");
    }
    copy_strays();
    for (const auto& [name, definition] : known) {
      rebuild_indexes(name, definition);
    }
    return std::move(report_);
  }

 private:
  void create(const Name& name, bson::View options) {
    store_.write([&](storage::Transaction& transaction) {
      if (!catalog_.find(transaction, name)) {
        catalog_.save(transaction, name, Definition::create(transaction, options));
      }
    });
  }

  /// Returns the documents whose `_id` is taken.
  Documents insert(Saved& saved, Documents documents) {
    Documents refused;
    // The collection exists, so this write takes no table and runs once.
    const auto write = [&](storage::Transaction& transaction) {
      Writer writer({catalog_, transaction}, catalog_.get(transaction, saved.name),
                    {.validate = false});
      for (bson::Document& document : documents) {
        try {
          writer.insert(document);
          ++saved.copied;
        } catch (const Error& error) {
          if (error.code() != Code::kDuplicateKey) {
            throw;
          }
          refused.push_back(std::move(document));
        }
      }
      writer.finish();
    };
    resources_.interrupt.check();
    store_.write(write, storage::WriteSize::kLarge);
    return refused;
  }

  void copy_collection(const Name& name, const Definition& definition) {
    create(name, definition.options);
    if (!definition.documents) {
      return;
    }
    Saved& saved = report_.collections.emplace_back(Saved{name});
    const auto take = [&](Documents documents) { insert(saved, std::move(documents)); };
    Batcher batcher(take);
    saved.expected = wreck_.read(*definition.documents, [&](const storage::Record& record) {
      if (is_document(record)) {
        batcher.add(record.payload());
      }
    });
    batcher.flush();
  }

  /// The one collection that strays can have come from, if there is such.
  std::optional<size_t> home_of_strays() const {
    const auto is_short = [](const Saved& saved) { return saved.copied != saved.expected; };
    const bool has_unfinished_work = std::ranges::any_of(
        wreck_.rows(), [](const auto& row) { return is_work_row_key(row.first); });
    if (!wreck_.has_all_rows() || !wreck_.knows_free_pages() || has_unfinished_work ||
        std::ranges::count_if(report_.collections, is_short) != 1) {
      return std::nullopt;
    }
    return std::ranges::find_if(report_.collections, is_short) - report_.collections.begin();
  }

  /// By record id, and the newest version of each first.
  SortedMerge sorted_strays() {
    std::vector<Sorter> sorters;
    Sorter& sorter = sorters.emplace_back(resources_.memory_budget, resources_.interrupt);
    wreck_.read_strays([&](const storage::Record& record) {
      if (is_document(record)) {
        std::string key;
        append_big_endian(key, record.id.value);
        append_big_endian(key, ~record.version());
        // Ends with the checksum, so that copies of one record come together.
        sorter.add(key.append(record.stored.substr(0, record.kHeaderBytes)), record.payload());
      }
    });
    sorter.finish();
    return SortedMerge(std::move(sorters));
  }

  void copy_strays() {
    const std::optional<size_t> home = home_of_strays();
    const size_t first = report_.collections.size();
    uint64_t left_over = 0;
    const auto take = [&](Documents documents) {
      if (home) {
        documents = insert(report_.collections[*home], std::move(documents));
      }
      for (size_t number = 0; number < kStrayCollections && !documents.empty(); ++number) {
        if (first + number == report_.collections.size()) {
          const Name name("lost_and_found", fmt::format("documents{}", number + 1));
          create(name, {});
          report_.collections.push_back({name});
        }
        documents = insert(report_.collections[first + number], std::move(documents));
      }
      left_over += documents.size();
    };
    Batcher batcher(take);
    std::string last_key;
    for (SortedMerge strays = sorted_strays(); strays.next(); last_key = strays.key()) {
      if (strays.key() != last_key) {
        batcher.add(strays.payload());
      }
    }
    batcher.flush();
    if (report_.collections.size() > first) {
      report_.losses.push_back(fmt::format(
          "lost_and_found holds documents whose collection is unknown{}",
          wreck_.knows_free_pages() ? "" : "; deleted ones and old versions may be among them"));
    }
    if (left_over > 0) {
      report_.losses.push_back(
          fmt::format("{} more such documents repeat an _id too often", left_over));
    }
  }

  void rebuild_indexes(const Name& name, const Definition& definition) {
    for (const IndexDefinition& index : definition.indexes) {
      const bson::Document stated = with_stated_collation(index.specification);
      const bson::View specification = stated;
      try {
        if (!index.build && index.name() != "_id_") {
          create_indexes(catalog_, name, {&specification, 1}, resources_);
        }
      } catch (const Error& error) {
        resources_.interrupt.check();
        report_.losses.push_back(fmt::format("the index {} of {} cannot be built: {}", index.name(),
                                             name.full(), error.what()));
      }
    }
  }

  storage::Wreck wreck_;
  storage::Store store_;
  Catalog catalog_{store_};
  const BuildResources& resources_;
  SalvageReport report_;
};

}  // namespace

bool SalvageReport::is_complete() const {
  return losses.empty() && std::ranges::all_of(collections, [](const Saved& saved) {
           return saved.copied == saved.expected;
         });
}

SalvageReport salvage(const std::string& source, const std::string& target,
                      const BuildResources& resources) {
  const auto file = storage::DataFile::open(source, storage::DataFile::IfAbsent::kGiveNothing);
  if (!file) {
    fail(Code::kNonExistentPath, "there is no store at {}", source);
  }
  if (std::filesystem::exists(std::filesystem::symlink_status(target))) {
    fail(Code::kIllegalOperation, "{} exists already; salvage needs a new name", target);
  }
  const Descriptor opening = file->lock_for_opening();
  if (file->is_mapped_elsewhere()) {
    fail(Code::kFileAlreadyOpen, "{} is open in another program; close that first", source);
  }
  return Salvage(*file, target, resources).run();
}

}  // namespace sheaf::catalog
