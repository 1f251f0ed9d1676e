#include "ttl/sweeper.h"

#include "catalog/expiry.h"
#include "catalog/index_fill.h"
#include "query/query.h"
#include "query/stages/slice.h"

namespace sheaf::ttl {
namespace {

constexpr int64_t kDocumentsPerWrite = 4096;

bool has_expired(catalog::Catalog& catalog, const catalog::Name& name, int64_t now) {
  const storage::Transaction snapshot = catalog.store().read();
  const catalog::CollectionPointer collection = catalog.find(snapshot, name);
  return collection && catalog::find_expired(snapshot, *collection, now);
}

}  // namespace

size_t remove_expired(const catalog::WriteTarget& target, const catalog::Name& name,
                      const Interrupt& interrupt, int64_t most) {
  const catalog::CollectionPointer collection = target.catalog.find(target.transaction, name);
  const std::optional<bson::Document> expired =
      collection ? catalog::find_expired(target.transaction, *collection, target.now)
                 : std::nullopt;
  if (!expired) {
    return 0;
  }
  query::Execution execution(target.catalog, target.transaction, interrupt);
  execution.expiry_time.reset();
  execution.is_dry_run = true;  // So that a sweep does not count as a use of the index.
  Arena arena;
  query::Query query(execution, name, arena);
  query.add_filter(expr::parse_filter(*expired, query.parsing.scope));
  query.stages.push_back(std::make_shared<query::LimitStage>(most));
  std::vector<storage::RecordId> ids;
  query::run_query(query, [&](const query::Row& row) { ids.push_back(row.id); });

  catalog::Writer writer(target, collection, {});
  for (const storage::RecordId id : ids) {
    writer.remove(id);
  }
  writer.finish();
  return ids.size();
}

size_t sweep(catalog::Catalog& catalog, const catalog::Name& name, const Interrupt& interrupt) {
  const int64_t now = now_milliseconds();
  size_t total = 0;
  for (size_t removed = 1; removed > 0 && has_expired(catalog, name, now); total += removed) {
    catalog.store().write([&](storage::Transaction& transaction) {
      removed =
          remove_expired({catalog, transaction, nullptr, now}, name, interrupt, kDocumentsPerWrite);
    });
    catalog::let_other_processes_write(catalog.store());
  }
  return total;
}

size_t sweep_all(catalog::Catalog& catalog, const Interrupt& interrupt) {
  size_t total = 0;
  std::exception_ptr first_error;
  const std::vector<catalog::CollectionPointer> collections = catalog.list(catalog.store().read());
  for (const catalog::CollectionPointer& collection : collections) {
    try {
      total += collection->indexes().size() > 1 ? sweep(catalog, collection->name(), interrupt) : 0;
    } catch (const Error&) {
      first_error = first_error ? first_error : std::current_exception();
    }
  }
  if (first_error) {
    std::rethrow_exception(first_error);
  }
  return total;
}

}  // namespace sheaf::ttl
