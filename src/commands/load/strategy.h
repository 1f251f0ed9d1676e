#pragma once

#include "catalog/name.h"
#include "commands/bulk_load.h"
#include "commands/engine_state.h"

namespace sheaf::commands {

/// One of the ways to load: into a collection that the load makes, or one that exists.
class BulkLoad::Strategy {
 public:
  Strategy(EngineState& engine, LoadOptions options)
      : engine_(engine),
        options_(std::move(options)),
        name_(options_.database, options_.collection) {}
  virtual ~Strategy() = default;

  virtual void add(std::span<const bson::View> documents) = 0;
  virtual LoadResult commit() = 0;

  /// Fills hidden tables in batches, and names them at the end.
  static std::unique_ptr<Strategy> into_new_collection(EngineState& engine, LoadOptions options);
  /// Spools the documents, and applies them in one transaction.
  static std::unique_ptr<Strategy> in_one_transaction(EngineState& engine, LoadOptions options);

 protected:
  /// Lists a document as refused, or throws if that must fail the load.
  void reject(uint64_t ordinal, const Error& error);
  /// With the rejections in order.
  LoadResult result();

  EngineState& engine_;
  LoadOptions options_;
  catalog::Name name_;
  Interrupt never_interrupted_;
  LoadResult result_;

 private:
  class NewCollection;
  class OneTransaction;
};

}  // namespace sheaf::commands
