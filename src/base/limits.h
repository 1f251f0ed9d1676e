#pragma once

#include <chrono>
#include <cstddef>

/// Every bound on what a user may bring. `docs/limits.md` lists the same figures.
namespace sheaf::limits {

inline constexpr size_t kMebibyte = size_t{1} << 20;

// Documents.
inline constexpr size_t kDocumentBytes = 16 * kMebibyte;
inline constexpr int kDocumentDepth = 180;
/// A command wraps documents, and a pipeline may build larger ones on its way.
inline constexpr size_t kIntermediateBytes = 64 * kMebibyte;
inline constexpr int kCommandDepth = 200;

// Queries.
inline constexpr int kFilterDepth = 100;
inline constexpr size_t kPipelineStages = 1000;
inline constexpr int kSubpipelineDepth = 20;
inline constexpr size_t kRegexBytes = 32764;
/// How often one match may backtrack, and how much memory it may use to do so.
inline constexpr size_t kRegexSteps = 10'000'000;
inline constexpr size_t kRegexMemory = 64 * kMebibyte;
inline constexpr size_t kSortFields = 32;
inline constexpr size_t kRangeItems = 4'000'000;
inline constexpr size_t kDensifiedDocuments = 500'000;
inline constexpr size_t kTrimCharacterBytes = 4096;
/// How many nulls an update may add to reach a position past the end of an array.
inline constexpr size_t kArrayPadding = 1'500'000;
/// What one sort, group, join or index build holds before it spills to a temporary file.
inline constexpr size_t kDefaultMemoryBudget = 256 * kMebibyte;

// The catalog.
inline constexpr size_t kDatabaseNameBytes = 63;
inline constexpr size_t kNamespaceBytes = 255;
/// Collections plus indexes in one store.
inline constexpr size_t kTables = 8000;
inline constexpr size_t kIndexesPerCollection = 64;
inline constexpr size_t kFieldsPerIndex = 32;
inline constexpr size_t kIndexKeysPerDocument = 5'000'000;
inline constexpr size_t kIndexKeyBytesPerDocument = 256 * kMebibyte;
/// The `granularity` and `maxValues` of an index that skips blocks.
inline constexpr int kBlockRecords = 1 << 20;
inline constexpr int kBlockSetValues = 4096;
inline constexpr int kViewDepth = 20;

// Imports.
/// The text of one JSON document or one row.
inline constexpr size_t kImportRecordBytes = 64 * kMebibyte;
inline constexpr size_t kImportColumns = 20'000;

// The file.
inline constexpr size_t kStoreBytes = size_t{1} << 40;
/// Reads that are open at one moment, in all processes together.
inline constexpr unsigned kSnapshots = 4096;

// The shell.
inline constexpr size_t kShellFileBytes = 512 * kMebibyte;

// Clients.
inline constexpr size_t kMessageBytes = 48'000'000;
inline constexpr size_t kWriteBatchSize = 100'000;
inline constexpr size_t kConnections = 4000;
inline constexpr size_t kCursors = 10'000;
inline constexpr size_t kSessions = 100'000;
/// Past these, the oldest entries of a profile and the cheapest shapes make room.
inline constexpr size_t kProfileBytes = 4 * kMebibyte;
inline constexpr size_t kQueryShapes = 2000;
inline constexpr size_t kTransactionBytes = 256 * kMebibyte;
inline constexpr std::chrono::minutes kCursorIdleTime{10};
inline constexpr std::chrono::minutes kSessionIdleTime{30};
inline constexpr std::chrono::seconds kTransactionLifetime{60};

}  // namespace sheaf::limits
