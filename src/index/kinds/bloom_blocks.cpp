// `{trace: "bloom"}`, `{message: "tokenbloom"}` and `{message: "ngrambloom"}`: a Bloom filter for
// each block, of its values, words or grams. An item is a 32-bit hash. A summary is the number of
// further items that the filter has room for, the number of bits that an item sets, and the bits.

#define XXH_INLINE_ALL
#include <absl/container/flat_hash_set.h>
#include <xxhash.h>

#include <cmath>
#include <numbers>

#include "bson/options.h"
#include "index/block_index.h"
#include "index/text_terms.h"

namespace sheaf::index {
namespace {

using Hash = uint32_t;

constexpr std::string_view kBloomOptions[] = {"granularity", "falsePositiveRate"};
constexpr double kDefaultRate = 0.002;
constexpr double kLeastRate = 0.000001;
constexpr double kGreatestRate = 0.5;
constexpr size_t kHeaderBytes = 5;
constexpr size_t kSmallestFilter = 32;
/// A filter takes this much more than it was sized for before it is made afresh.
constexpr double kTolerance = 1.125;

Hash hash_of(std::string_view bytes) {
  return static_cast<Hash>(XXH3_64bits(bytes.data(), bytes.size()));
}

/// Whether `accepts` holds for the byte offset and the mask of each bit of `hash` in `summary`.
template <typename Accepts>
bool all_bits(std::string_view summary, Hash hash, Accepts accepts) {
  const uint64_t bits = (summary.size() - kHeaderBytes) * 8;
  uint64_t state = hash;
  for (int left = static_cast<uint8_t>(summary[kHeaderBytes - 1]); left > 0; --left) {
    state = (state + 1) * 0x9E37'79B9'7F4A'7C15;
    const uint64_t bit = (state >> 32) * bits >> 32;
    if (!accepts(kHeaderBytes + bit / 8, static_cast<char>(1U << bit % 8))) {
      return false;
    }
  }
  return true;
}

bool contains(std::string_view summary, Hash hash) {
  return all_bits(summary, hash,
                  [&](size_t byte, char mask) { return (summary[byte] & mask) != 0; });
}

void insert(std::string& summary, Hash hash) {
  all_bits(summary, hash, [bytes = summary.data()](size_t byte, char mask) {
    bytes[byte] = static_cast<char>(bytes[byte] | mask);
    return true;
  });
}

template <typename Accepts>
bool all_hashes(std::string_view items, Accepts accepts) {
  for (size_t offset = 0; offset < items.size(); offset += sizeof(Hash)) {
    if (!accepts(load<Hash>(items.data() + offset))) {
      return false;
    }
  }
  return true;
}

class BloomIndex : public BlockIndex {
 public:
  explicit BloomIndex(IndexSpec spec)
      : BlockIndex(std::move(spec)),
        probes_(-std::log2(this->spec().document["falsePositiveRate"].to_double())) {}

 protected:
  static void add_item(Keys& keys, std::string_view term) {
    append_little_endian(keys.summary, hash_of(term));
  }

 private:
  virtual Requirement<std::string> required_items(const Demand& demand,
                                                  const IndexState& state) const = 0;

  std::string summarize(std::string_view items, double growth) const override {
    absl::flat_hash_set<Hash> distinct(std::min<size_t>(items.size() / sizeof(Hash), 4096));
    all_hashes(items, [&](Hash hash) { return distinct.insert(hash), true; });
    const double capacity =
        std::max<double>(static_cast<double>(distinct.size()) * growth, kSmallestFilter);
    const auto bytes = static_cast<size_t>(std::ceil(capacity * probes_ / std::numbers::ln2 / 8));
    std::string summary(kHeaderBytes + bytes, '\0');
    store(summary.data(),
          static_cast<uint32_t>(static_cast<size_t>(capacity * kTolerance) - distinct.size()));
    summary[kHeaderBytes - 1] = static_cast<char>(std::lround(probes_));
    for (const Hash hash : distinct) {
      insert(summary, hash);
    }
    return summary;
  }

  bool widen(std::string& summary, std::string_view items) const override {
    return all_hashes(items, [&](Hash hash) {
      if (contains(summary, hash)) {
        return true;
      }
      const auto room = load<uint32_t>(summary.data());
      store(summary.data(), room - 1);
      insert(summary, hash);
      return room > 0;
    });
  }

  bool covers(std::string_view summary, std::string_view items) const override {
    return all_hashes(items, std::bind_front(contains, summary));
  }

  Test make_test(const Demand& demand, const IndexState& state) const override {
    Requirement<Hash> hashes = required_items(demand, state).expanded([](const std::string& term) {
      return Requirement<Hash>::of(hash_of(term));
    });
    if (hashes.is_trivial()) {
      return nullptr;
    }
    return [hashes = std::move(hashes)](std::string_view summary) {
      return hashes.holds(std::bind_front(contains, summary));
    };
  }

  /// The best number of bits for an item to set.
  double probes_;
};

class ValueBloomIndex : public BloomIndex {
 public:
  using BloomIndex::BloomIndex;

  void emit_keys(bson::View document, Keys& keys) const override {
    for_each_value_key(document, keys, [&](std::string_view key) { add_item(keys, key); });
  }

  std::string reason_unused(const Demand& /*demand*/, const IndexState& /*state*/) const override {
    return fmt::format("the query has no equality or $in on '{}'", field().path.dotted());
  }

 private:
  Requirement<std::string> required_items(const Demand& demand,
                                          const IndexState& state) const override {
    Requirement<std::string> required;
    for (const IntervalSet& values : required_values(demand, state)) {
      if (values.has_only_points()) {
        auto any = Requirement<std::string>::impossible();
        for (const Interval& point : values.intervals()) {
          any.terms.push_back(point.low.key);
        }
        required.require(std::move(any));
      }
    }
    return required;
  }
};

template <TermKind kKind>
class TermBloomIndex : public BloomIndex {
 public:
  using BloomIndex::BloomIndex;

  void emit_keys(bson::View document, Keys& keys) const override {
    for_each_term(kKind, field(), document, keys,
                  [&](std::string_view term) { add_item(keys, term); });
  }

  std::string reason_unused(const Demand& /*demand*/, const IndexState& /*state*/) const override {
    return reason_without_terms(kKind, field());
  }

  std::string key_version() const override { return term_version(); }

 private:
  Requirement<std::string> required_items(const Demand& demand,
                                          const IndexState& /*state*/) const override {
    return required_terms(kKind, field(), demand).terms;
  }
};

void normalize_bloom(bson::View specification, bson::Builder& stored) {
  BlockIndex::normalize(specification, stored);
  const double rate =
      bson::Options(specification, "index").number("falsePositiveRate").value_or(kDefaultRate);
  if (std::isnan(rate) || rate < kLeastRate || rate > kGreatestRate) {
    fail(Code::kCannotCreateIndex, "falsePositiveRate must be from {:f} to {}, not {}", kLeastRate,
         kGreatestRate, rate);
  }
  stored.append("falsePositiveRate", rate);
}

template <typename Kind>
constexpr IndexKind bloom_kind(std::string_view name) noexcept {
  return {.name = name,
          .options = kBloomOptions,
          .normalize = normalize_bloom,
          .make = make_as<Kind>,
          .advice = IndexKind::Advice::kToSaveSpace};
}

}  // namespace

constexpr IndexKind kBloomKind = bloom_kind<ValueBloomIndex>("bloom");
constexpr IndexKind kTokenBloomKind = bloom_kind<TermBloomIndex<TermKind::kWord>>("tokenbloom");
constexpr IndexKind kNgramBloomKind = bloom_kind<TermBloomIndex<TermKind::kGram>>("ngrambloom");

}  // namespace sheaf::index
