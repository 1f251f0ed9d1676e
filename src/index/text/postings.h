#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "index/text/text_spec.h"

/// What a text index stores. Both scores follow from it exactly, so ranking fetches no document.
///
/// A key starts with the keys of the leading fields. A posting goes on with the term, a null byte
/// and the keys of the trailing fields. Where the term has one Occurrence in the document and that
/// fits 16 bits, it is the entry's tag; otherwise the tag is `Keys::kFetchTag`, and the key ends
/// with every Occurrence.
///
/// For each field with text a document also has a key of a null byte and a FieldLength. Counting
/// those gives BM25 its averages, with no shared total for concurrent writers to conflict on.
namespace sheaf::index::text {

/// How often a term occurs in one string.
struct Occurrence {
  uint32_t field;
  uint32_t count;
  /// The terms in the string; or 0, if the whole string is this term, which scores a little more.
  uint32_t length;
};

/// The size of one field of one document.
struct FieldLength {
  uint32_t field;
  uint32_t strings;
  uint32_t terms;
  /// 1 for one field of each document, so that documents can be counted; else 0.
  uint32_t documents;
};

/// Packs an Occurrence into a tag: four bits of count, the field, and the length in what is left.
class OccurrenceTags {
 public:
  explicit OccurrenceTags(const TextSpec& spec);

  std::optional<uint16_t> pack(Occurrence occurrence) const {
    const uint64_t tag = (uint64_t{occurrence.length} << field_bits_ | occurrence.field)
                             << kCountBits |
                         (occurrence.count - 1);
    const bool fits = occurrence.count <= 1U << kCountBits && tag < Keys::kFetchTag;
    return fits ? std::optional(static_cast<uint16_t>(tag)) : std::nullopt;
  }

  Occurrence unpack(uint32_t tag) const {
    const uint32_t rest = tag >> kCountBits;
    return {rest & ((1U << field_bits_) - 1), (tag & ((1U << kCountBits) - 1)) + 1,
            rest >> field_bits_};
  }

 private:
  static constexpr int kCountBits = 4;

  int field_bits_;
};

/// Adds every key of `document`.
void emit_postings(const TextSpec& spec, bson::View document, Keys& keys);

}  // namespace sheaf::index::text
