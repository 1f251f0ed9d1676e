#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/client.h"
#include "transfer/console.h"
#include "transfer/selection.h"

namespace sheaf::transfer {

/// All that makes a collection or a view, but its documents.
struct Schema {
  std::string database;
  std::string name;
  /// As `create` takes them.
  bson::Document options;
  /// As `listIndexes` gives them.
  std::vector<bson::Document> indexes;

  std::string full_name() const { return database + "." + name; }
  bool is_view() const { return options.view().contains("viewOn"); }
  /// For messages: "films.movies (3 documents)".
  std::string describe(uint64_t documents) const;

  /// The Extended JSON in which a dump keeps this.
  std::string to_metadata() const;
  /// Takes the options, the indexes and, if it is there, the name.
  void read_metadata(std::string_view json);
};

/// Whether a collection holds users' data in a form that can move. The server's own collections do
/// not; nor does a time series, which the console reports as an omission.
bool can_move(const Schema& schema, const Selection& selection, Console& console);

/// For a Sheaf `target`, leaves out with a warning the options that only say how mongod stores
/// data.
Schema fitted_to(client::Client& target, Schema schema, Console& console);

/// The chosen collections and views that can move, by name. Throws if a database or a collection
/// that the selection names is not there.
std::vector<Schema> list_schemas(client::Client& client, const Selection& selection,
                                 Console& console);

/// Without its indexes.
std::optional<Schema> find_schema(client::Client& client, const std::string& database,
                                  std::string_view name);

/// Succeeds if there is one of that name already.
void create_collection(client::Client& client, const Schema& schema);

/// Succeeds if there is no such collection.
void drop_collection(client::Client& client, std::string_view database, std::string_view name);

/// Builds the indexes that it can, and reports each of the others as an omission.
void create_indexes(client::Client& client, const Schema& schema, Console& console);

}  // namespace sheaf::transfer
