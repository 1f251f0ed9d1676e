#include "transfer/restore.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "bson/validate.h"
#include "transfer/pipeline.h"

namespace sheaf::transfer {
namespace {

Schema target_for(const Schema& dumped, const RestoreOptions& options) {
  Schema target = dumped;
  const std::string old_name = dumped.full_name();
  for (const auto& [from, to] : options.renamings) {
    if (const auto parts = from.match(old_name)) {
      const std::string name = to.fill(*parts);
      const size_t dot = name.find('.');
      if (dot == std::string::npos) {
        fail(Code::kInvalidNamespace, "--nsTo turns {} into '{}', which is not DATABASE.COLLECTION",
             old_name, name);
      }
      target.database = name.substr(0, dot);
      target.name = name.substr(dot + 1);
    }
  }
  if (!options.with_options && !target.is_view()) {
    target.options = {};
  }
  if (!options.with_indexes) {
    target.indexes.clear();
  }
  return target;
}

class Restorer {
 public:
  Restorer(client::Client& client, DumpReader& reader, const RestoreOptions& options,
           Console& console)
      : client_(client),
        reader_(reader),
        options_(options),
        console_(console),
        counts_(reader.schemas().size()) {
    std::set<std::string> names;
    for (const Schema& schema : reader.schemas()) {
      targets_.push_back(fitted_to(client, target_for(schema, options), console));
      if (!names.insert(targets_.back().full_name()).second) {
        fail(Code::kInvalidNamespace, "two collections would be restored as {}",
             targets_.back().full_name());
      }
    }
  }

  void run() {
    const size_t slices = usual_slices();
    run_pipeline<DumpPiece>(
        slices,
        [&](DumpPiece& piece, const DumpPiece& /*previous*/) { return reader_.read(piece); },
        [&](const DumpPiece& piece, size_t slice) {
          validate(piece.batch.slice(slice, slices), piece.collection);
        },
        [&](const DumpPiece& piece) { store(piece); });
    for (size_t collection = 0; collection < targets_.size(); ++collection) {
      if (targets_[collection].is_view()) {
        finish(collection);
      }
    }
  }

 private:
  void validate(std::span<const bson::View> documents, size_t collection) const {
    try {
      for (const bson::View document : documents) {
        bson::validate(document.bytes(), limits::kDocumentDepth);
      }
    } catch (const Error& error) {
      fail(error.code(),
           "the dump of {} has a damaged document, so that collection was not restored: {}",
           reader_.schemas()[collection].full_name(), error.what());
    }
  }

  Rebuild& rebuild_of(size_t collection) {
    return rebuilds_.try_emplace(collection, client_, targets_[collection], options_.rebuild)
        .first->second;
  }

  void store(const DumpPiece& piece) {
    if (!options_.dry_run) {
      rebuild_of(piece.collection).add(piece.batch.documents);
    }
    console_.progress(counts_[piece.collection] += piece.batch.documents.size());
    if (piece.is_last) {
      finish(piece.collection);
    }
  }

  void finish(size_t collection) {
    const Schema& target = targets_[collection];
    if (options_.dry_run) {
      return console_.note(fmt::format("would restore {}", target.describe(counts_[collection])));
    }
    try {
      const uint64_t count = rebuild_of(collection).commit(console_);
      create_indexes(client_, target, console_);
      console_.note(fmt::format("restored {}", target.describe(count)));
    } catch (const Error& error) {
      if (options_.rebuild.stop_on_error) {
        fail(error.code(), "cannot restore {}: {}", target.full_name(), error.what());
      }
      console_.omit(fmt::format("cannot restore {}: {}", target.full_name(), error.what()));
    }
    rebuilds_.erase(collection);
  }

  client::Client& client_;
  DumpReader& reader_;
  const RestoreOptions& options_;
  Console& console_;
  /// These go by the position in the reader's schemas.
  std::vector<Schema> targets_;
  std::vector<uint64_t> counts_;
  std::map<size_t, Rebuild> rebuilds_;
};

}  // namespace

void restore(client::Client& client, const DumpLocation& location, const RestoreOptions& options,
             Console& console) {
  const auto open = location.is_archive ? read_archive : read_folder;
  const std::unique_ptr<DumpReader> reader = open(location, options.selection, console);
  if (reader->schemas().empty()) {
    fail(Code::kNamespaceNotFound, "{} has no collection to restore, or none that the flags select",
         location.path);
  }
  for (const Renaming& renaming : options.renamings) {
    if (std::ranges::none_of(reader->schemas(), [&](const Schema& schema) {
          return renaming.from.match(schema.full_name()).has_value();
        })) {
      fail(Code::kNamespaceNotFound,
           "an --nsFrom matches nothing in the dump, so nothing was restored; a pattern is "
           "DATABASE.COLLECTION, as in '{}.*'",
           reader->schemas().front().database);
    }
  }
  Restorer(client, *reader, options, console).run();
}

}  // namespace sheaf::transfer
