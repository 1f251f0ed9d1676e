#include "transfer/copy.h"

#include <xxhash.h>

#include "bson/builder.h"
#include "transfer/cursor.h"

namespace sheaf::transfer {
namespace {

/// A summary of documents that ignores their order, which a cluster does not keep.
struct Fingerprint {
  uint64_t documents = 0;
  uint64_t hash_sum = 0;

  void add(const Batch& batch) {
    documents += batch.documents.size();
    for (const bson::View document : batch.documents) {
      hash_sum += XXH3_64bits(document.data(), document.size());
    }
  }

  bool operator==(const Fingerprint&) const = default;
};

Cursor all_documents(client::Client& client, const Schema& schema) {
  return Cursor::over_all(client, schema.database, schema.name);
}

void require_cluster(client::Client& target) {
  if (!target.run("admin", bson::document({{"hello", 1}}))["msg"].is_identical_to("isdbgrid")) {
    fail(Code::kInvalidOptions,
         "--shardKey needs the address of a sharded cluster's mongos as the target");
  }
}

class Copier {
 public:
  Copier(client::Client& source, client::Client& target, const CopyOptions& options,
         Console& console)
      : source_(source), target_(target), options_(options), console_(console) {}

  void run() {
    const std::vector<Schema> schemas = list_schemas(source_, options_.selection, console_);
    if (schemas.empty()) {
      fail(Code::kNamespaceNotFound, "there is no collection to copy");
    }
    if (!options_.rebuild.shard_key.view().empty()) {
      require_cluster(target_);
    }
    for (const Schema& schema : schemas) {
      const Schema copy = renamed(schema);
      if (!options_.rebuild.drop && find_schema(target_, copy.database, copy.name)) {
        fail(Code::kNamespaceExists,
             "the target already has {}, so nothing was copied; --drop replaces it",
             copy.full_name());
      }
    }
    for (const Schema& schema : schemas) {
      try {
        copy_collection(schema, fitted_to(target_, renamed(schema), console_));
      } catch (const Error& error) {
        console_.omit(fmt::format("cannot copy {}: {}", schema.full_name(), error.what()));
      }
    }
  }

 private:
  Schema renamed(Schema schema) const {
    schema.database = options_.new_database.empty() ? schema.database : options_.new_database;
    return schema;
  }

  void copy_collection(const Schema& original, const Schema& copy) {
    Rebuild rebuild(target_, copy, options_.rebuild);
    Fingerprint sent;
    if (!original.is_view()) {
      for_each_batch(all_documents(source_, original), [&](const Batch& batch) {
        sent.add(batch);
        rebuild.add(batch.documents);
        console_.progress(sent.documents);
      });
    }
    rebuild.commit(console_);
    // Indexes come after the comparison, as one with a time to live starts to delete at once.
    const Fingerprint arrived = original.is_view() ? sent : fingerprint_of(copy);
    create_indexes(target_, copy, console_);
    if (arrived == sent) {
      console_.note(fmt::format("copied and verified {}", copy.describe(sent.documents)));
    } else {
      console_.omit(
          fmt::format("{} differs from what was sent: {} documents were sent, and {} are there{}",
                      copy.full_name(), sent.documents, arrived.documents,
                      sent.documents == arrived.documents ? " with other content" : ""));
    }
  }

  Fingerprint fingerprint_of(const Schema& copy) {
    Fingerprint found;
    for_each_batch(all_documents(target_, copy), [&](const Batch& batch) { found.add(batch); });
    return found;
  }

  client::Client& source_;
  client::Client& target_;
  const CopyOptions& options_;
  Console& console_;
};

}  // namespace

void copy(client::Client& source, client::Client& target, const CopyOptions& options,
          Console& console) {
  Copier(source, target, options, console).run();
}

}  // namespace sheaf::transfer
