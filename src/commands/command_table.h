#pragma once

#include <span>
#include <string_view>

#include "commands/access.h"

namespace sheaf::commands {

struct Operation;

struct Command {
  enum Trait : unsigned {
    /// Its first field names a collection, which `permission` is then needed on.
    kOnCollection = 1,
    kInTransaction = 2,
    /// With a `txnNumber`, it takes effect once however often it is sent.
    kRetryable = 4,
    kAdminOnly = 8,
    /// It ends a transaction, and so is also sent for one that is no longer open.
    kEndsTransaction = 16,
    /// It selects documents, so the query statistics count it.
    kQuery = 32,
  };

  std::string_view name;
  void (*run)(Operation& operation);
  Permission permission;
  unsigned traits = 0;

  bool has(Trait trait) const { return (traits & trait) != 0; }
};

/// Every command. A new one is a function and a row in `command_table.cpp`.
std::span<const Command> command_table();

}  // namespace sheaf::commands
