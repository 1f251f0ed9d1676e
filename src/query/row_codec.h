#pragma once

#include <string>
#include <string_view>

#include "query/stream.h"

/// Rows as bytes, for sorters and spill files.
namespace sheaf::query {

/// Most rows have no scores, which the top bit of the id then says.
inline constexpr uint64_t kHasScores = uint64_t{1} << 63;

inline void append_row(std::string& bytes, const Row& row) {
  const bool has_scores = row.metadata.text_score >= 0 || row.metadata.search_score >= 0;
  append_little_endian(bytes, row.id.value | (has_scores ? kHasScores : 0));
  if (has_scores) {
    append_little_endian(bytes, row.metadata);
  }
  bytes.append(row.document.bytes());
}

/// The row borrows from `bytes`.
inline Row decode_row(std::string_view bytes) {
  const auto id = load<uint64_t>(bytes.data());
  const char* rest = bytes.data() + sizeof id;
  if ((id & kHasScores) == 0) {
    return {bson::View(rest), {id}};
  }
  return {
      bson::View(rest + sizeof(expr::Metadata)), {id & ~kHasScores}, load<expr::Metadata>(rest)};
}

}  // namespace sheaf::query
