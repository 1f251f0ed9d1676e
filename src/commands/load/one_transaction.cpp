#include "commands/change.h"
#include "commands/load/strategy.h"

namespace sheaf::commands {

class BulkLoad::Strategy::OneTransaction : public Strategy {
 public:
  OneTransaction(EngineState& engine, LoadOptions options)
      : Strategy(engine, std::move(options)),
        match_paths_(options_.match_fields.begin(), options_.match_fields.end()) {}

  void add(std::span<const bson::View> documents) override {
    for (const bson::View document : documents) {
      spool_.append(document.bytes());
    }
  }

  LoadResult commit() override {
    spool_.seal();
    engine_.store.write(
        [&](storage::Transaction& transaction) { apply_all({engine_.catalog, transaction}); },
        storage::WriteSize::kLarge);
    return result();
  }

 private:
  using Mode = LoadOptions::Mode;

  /// Only creating the collection can make the write start again, and that precedes the reading.
  void apply_all(const catalog::WriteTarget& target) {
    if (const catalog::CollectionPointer old = target.catalog.find(target.transaction, name_);
        old && options_.drop) {
      target.catalog.drop(target.transaction, *old);
    }
    if (!target.catalog.find(target.transaction, name_)) {
      target.create(name_, options_.creation_options);
    }
    std::optional<catalog::Writer> inserter;
    uint64_t ordinal = 0;
    for (std::string_view bytes; spool_.read(bytes); ++ordinal) {
      const bson::View document(bytes.data());
      try {
        if (options_.mode != Mode::kInsert && build_filter(document)) {
          finish(inserter);
          result_.applied += change(target, document);
        } else if (options_.mode != Mode::kDelete) {
          insert(target, document, inserter);
          ++result_.applied;
        }
      } catch (const Error& refusal) {
        reject(ordinal, refusal);
      }
    }
    finish(inserter);
  }

  void insert(const catalog::WriteTarget& target, bson::View document,
              std::optional<catalog::Writer>& inserter) {
    if (!inserter) {
      inserter.emplace(target, target.open_or_create(name_),
                       catalog::Writer::Options{.validate = !options_.bypass_validation});
    }
    inserter->insert(catalog::prepare_for_insert(document, scratch_));
  }

  static void finish(std::optional<catalog::Writer>& inserter) {
    if (inserter) {
      inserter->finish();
      inserter.reset();
    }
  }

  /// Says whether the document has any of the fields that identify it.
  bool build_filter(bson::View document) {
    bool has_any = false;
    filter_.clear();
    for (const expr::Path& path : match_paths_) {
      const bson::Value value = path.find_without_arrays(document);
      has_any |= value.is_present();
      // With `$eq`, a value that looks like an operator or a pattern is only a value.
      filter_.open_document(path.dotted())
          .append("$eq", value.is_present() ? value : bson::Value::null())
          .close();
    }
    return has_any;
  }

  /// Returns how many documents it has changed.
  uint64_t change(const catalog::WriteTarget& target, bson::View document) {
    scratch_.clear();
    const bson::Value update = options_.mode == Mode::kDelete ? bson::Value()
                               : options_.mode == Mode::kMerge
                                   ? scratch_.append("$set", document).view()
                                   : document;
    if (options_.mode == Mode::kUpsert && document.front().name.starts_with('$')) {
      fail(Code::kDollarPrefixedFieldName, "a replacement cannot start with the field '{}'",
           document.front().name);
    }
    const Change statement{.name = name_,
                           .filter = filter_.view(),
                           .update = update,
                           .upsert = update.is_present(),
                           .validates = !options_.bypass_validation,
                           .stamps = false};
    query::Execution execution(engine_.catalog, target.transaction, never_interrupted_);
    Arena arena;
    const ChangeResult done =
        PreparedChange(statement, execution, arena).apply(target, [](const query::Plan&) {});
    return update.is_missing() ? done.matched
                               : done.modified + (done.upserted_id.get().is_present() ? 1 : 0);
  }

  std::vector<expr::Path> match_paths_;
  SpillFile spool_;
  bson::Builder filter_;
  bson::Builder scratch_;
};

std::unique_ptr<BulkLoad::Strategy> BulkLoad::Strategy::in_one_transaction(EngineState& engine,
                                                                           LoadOptions options) {
  return std::make_unique<OneTransaction>(engine, std::move(options));
}

}  // namespace sheaf::commands
