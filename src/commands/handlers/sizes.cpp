#include "commands/handlers/sizes.h"

namespace sheaf::commands {
namespace {

using catalog::Collection;
using storage::Transaction;

struct Sizes {
  uint64_t documents = 0;
  uint64_t document_bytes = 0;
  uint64_t table_bytes = 0;
  uint64_t indexes = 0;
  uint64_t index_bytes = 0;

  /// Walks the records, as nothing stores the sum of their sizes; it reads none of their bytes.
  void add(const Transaction& transaction, const Collection& collection) {
    storage::RecordCursor cursor(transaction, collection.documents());
    std::array<storage::Record, 64> records;
    for (storage::RecordRange range; !range.empty();) {
      for (const storage::Record& record : std::span(records).first(cursor.read(range, records))) {
        ++documents;
        document_bytes += record.payload().size();
      }
    }
    table_bytes += transaction.size_of(collection.documents()).bytes;
    for (const catalog::CollectionIndex& index : collection.indexes()) {
      ++indexes;
      index_bytes += bytes_on_disk(transaction, index);
    }
  }

  uint64_t average() const { return document_bytes / std::max<uint64_t>(documents, 1); }
};

uint64_t scale_of(const bson::Options& options) {
  const int64_t scale = options.integer("scale").value_or(1);
  if (scale < 1) {
    fail(Code::kBadValue, "scale must be at least 1");
  }
  return scale;
}

}  // namespace

uint64_t bytes_on_disk(const Transaction& transaction, const catalog::CollectionIndex& index) {
  return transaction.size_of(index.state().entries).bytes +
         (index.definition->has_summaries ? transaction.size_of(index.state().summaries).bytes : 0);
}

uint64_t bytes_on_disk(const Transaction& transaction, const Collection& collection) {
  uint64_t bytes = collection.is_view() ? 0 : transaction.size_of(collection.documents()).bytes;
  for (const catalog::CollectionIndex& index : collection.indexes()) {
    bytes += bytes_on_disk(transaction, index);
  }
  return bytes;
}

void append_storage_statistics(const Transaction& transaction, const Collection* collection,
                               const bson::Options& options, bson::Builder& output) {
  const uint64_t scale = scale_of(options);
  Sizes sizes;
  output.open_document("indexSizes");
  if (collection != nullptr) {
    catalog::refuse_view(*collection);
    sizes.add(transaction, *collection);
    for (const catalog::CollectionIndex& index : collection->indexes()) {
      output.append(index.spec().name, count_value(bytes_on_disk(transaction, index) / scale));
    }
  }
  const auto cap = collection != nullptr ? collection->options().cap : std::nullopt;
  output.close()
      .append("size", count_value(sizes.document_bytes / scale))
      .append("count", count_value(sizes.documents))
      .append("avgObjSize", count_value(sizes.average()))
      .append("storageSize", count_value(sizes.table_bytes / scale))
      .append("nindexes", count_value(sizes.indexes))
      .append("totalIndexSize", count_value(sizes.index_bytes / scale))
      .append("totalSize", count_value((sizes.table_bytes + sizes.index_bytes) / scale))
      .append("scaleFactor", count_value(scale))
      .append("capped", cap.has_value());
  if (cap) {
    output.append("max", count_value(cap->documents))
        .append("maxSize", count_value(cap->bytes / scale));
  }
}

void run_collection_statistics(Operation& operation) {
  const bson::Options options = operation.allow({"scale", "verbose"});
  const catalog::Name name = operation.name();
  operation.read([&](const Transaction& transaction) {
    append_storage_statistics(transaction, operation.engine.catalog.find(transaction, name).get(),
                              options, operation.reply.append("ns", name.full()));
  });
}

void run_database_statistics(Operation& operation) {
  const uint64_t scale = scale_of(operation.allow({"scale", "freeStorage"}));
  Sizes sizes;
  uint64_t collections = 0;
  uint64_t views = 0;
  operation.read([&](const Transaction& transaction) {
    for (const auto& collection :
         operation.engine.catalog.list(transaction, operation.request.database)) {
      ++(collection->is_view() ? views : collections);
      if (!collection->is_view()) {
        sizes.add(transaction, *collection);
      }
    }
  });
  operation.reply.append("db", operation.request.database)
      .append("collections", count_value(collections))
      .append("views", count_value(views))
      .append("objects", count_value(sizes.documents))
      .append("avgObjSize", count_value(sizes.average()))
      .append("dataSize", count_value(sizes.document_bytes / scale))
      .append("storageSize", count_value(sizes.table_bytes / scale))
      .append("indexes", count_value(sizes.indexes))
      .append("indexSize", count_value(sizes.index_bytes / scale))
      .append("totalSize", count_value((sizes.table_bytes + sizes.index_bytes) / scale))
      .append("scaleFactor", count_value(scale));
}

}  // namespace sheaf::commands
