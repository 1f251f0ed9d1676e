#pragma once

#include "base/interrupt.h"
#include "catalog/writer.h"

/// Deletes what TTL indexes have expired. Reads hide such documents by themselves, so a sweep only
/// gives back their space, except that it must finish before an index stops expiring them.
namespace sheaf::ttl {

/// Deletes at most `most` expired documents in the target's transaction, and says how many.
size_t remove_expired(const catalog::WriteTarget& target, const catalog::Name& name,
                      const Interrupt& interrupt, int64_t most = INT64_MAX);

/// Deletes all that has expired by now, in writes so short that others get their turn.
/// It writes nothing if nothing has expired.
size_t sweep(catalog::Catalog& catalog, const catalog::Name& name, const Interrupt& interrupt);

/// Sweeps every collection. One that fails keeps no other from its turn: the first error comes
/// last.
size_t sweep_all(catalog::Catalog& catalog, const Interrupt& interrupt);

}  // namespace sheaf::ttl
