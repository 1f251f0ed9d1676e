#include "bson/key.h"

#include <cfloat>
#include <cmath>
#include <random>

#include "bson/builder.h"
#include "bson/json.h"
#include "support/catch.h"

namespace sheaf::bson {
namespace {

/// Draws from few enough values that equal and nearly equal pairs are common.
class RandomValues {
 public:
  explicit RandomValues(uint64_t seed) : random_(seed) {}

  Value any(int depth = 2) {
    switch (below(depth > 0 ? 12 : 10)) {
      case 0:
        return pick({Value::min_key(), Value::max_key(), Value::null(), Value::undefined(),
                     Value(true), Value(false)});
      case 1:
        return Value::borrow(pick({Type::kString, Type::kString, Type::kSymbol, Type::kCode}),
                             text());
      case 2:
        return Value::binary({pick<uint8_t>({0, 5, 0x80}), text()}, arena_);
      case 3:
        return below(2) == 0 ? Value::date(integer()) : Value::timestamp(integer());
      case 4:
        return rare_.view()["values"].as_view().at(below(rare_["values"].as_view().count()));
      case 10:
      case 11:
        return container(depth);
      default:
        return number();
    }
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }

  template <typename Item>
  Item pick(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }

  std::string_view text() {
    std::string text;
    for (size_t length = below(4); length > 0; --length) {
      text += pick<std::string_view>({{"\0", 1}, "\1", "\2", "a", "é"});
    }
    return arena_.copy(text);
  }

  int64_t integer() {
    return pick<int64_t>({0, INT32_MAX, INT32_MIN, int64_t{1} << 53, -(int64_t{1} << 53),
                          INT64_MAX - 2, INT64_MIN + 2}) +
           (static_cast<int64_t>(below(5)) - 2);
  }

  Value number() {
    switch (below(6)) {
      case 0:
        return Value::integer(integer());
      case 1:
        return integer();
      case 2:
        return static_cast<double>(integer());
      case 3:
        return pick<double>({-0.0, 0.1, -0.1, DBL_TRUE_MIN, -DBL_TRUE_MIN, DBL_MAX, -DBL_MAX,
                             INFINITY, -INFINITY, NAN, -NAN});
      case 4:
        return decimal(fmt::format("{}{}", integer(), pick({"", ".000", ".5", ".00000000000001"})));
      default:
        return decimal(fmt::format("{}{}", pick({"", "-"}),
                                   pick({"0E+99", "0.1", "0.100", "1E-6176", "2E-6176", "1E-400",
                                         "1E+400", "9E+6144", "Infinity", "NaN"})));
    }
  }

  Value decimal(std::string_view text) { return Value(*Decimal::parse(text)).copy_to(arena_); }

  Value container(int depth) {
    const bool named = below(2) == 0;
    Builder builder;
    for (size_t count = below(3); count > 0; --count) {
      named ? builder.append(pick({"", "a", "ab", "\1"}), any(depth - 1))
            : builder.push(any(depth - 1));
    }
    return named ? Value(builder.finish(arena_)) : Value::array(builder.finish(arena_));
  }

  std::mt19937_64 random_;
  Arena arena_;
  Document rare_ = from_json(R"({"values": [
      {"$oid": "000000000000000000000001"}, {"$oid": "ff0000000000000000000000"},
      {"$regularExpression": {"pattern": "a", "options": ""}},
      {"$regularExpression": {"pattern": "a", "options": "i"}},
      {"$regularExpression": {"pattern": "ab", "options": ""}},
      {"$code": "a", "$scope": {}}, {"$code": "a", "$scope": {"b": 1}}, {"$code": "", "$scope": {}},
      {"$dbPointer": {"$ref": "b", "$id": {"$oid": "000000000000000000000001"}}},
      {"$dbPointer": {"$ref": "aa", "$id": {"$oid": "000000000000000000000001"}}}]})");
};

std::string directed_key(Value value, Direction direction) {
  std::string key;
  append_key(key, value, nullptr, direction);
  return key;
}

TEST_CASE("key bytes order as values do, and none is a prefix of another") {
  const Direction direction = GENERATE(Direction::kAscending, Direction::kDescending);
  RandomValues random(GENERATE(1, 2));
  std::vector<std::pair<Value, std::string>> keyed;
  while (keyed.size() < 600) {
    const Value value = random.any();
    keyed.emplace_back(value, directed_key(value, direction));
  }
  size_t equal_pairs = 0;
  for (const auto& [left, left_key] : keyed) {
    for (const auto& [right, right_key] : keyed) {
      const auto order =
          direction == Direction::kAscending ? compare(left, right) : compare(right, left);
      if ((left_key <=> right_key) != order || left_key.starts_with(right_key) != (order == 0)) {
        FAIL(to_json(left, JsonStyle::kCanonical)
             << " and " << to_json(right, JsonStyle::kCanonical));
      }
      equal_pairs += order == 0 && left.type() != right.type() ? 1 : 0;
    }
  }
  CHECK(equal_pairs > 100);
}

TEST_CASE("a key knows its length, and gives back its value where it says so") {
  const Direction direction = GENERATE(Direction::kAscending, Direction::kDescending);
  RandomValues random(3);
  Arena arena;
  for (int round = 0; round < 3000; ++round) {
    const Value value = random.any();
    const std::string key = directed_key(value, direction);
    CAPTURE(to_json(value, JsonStyle::kCanonical));
    REQUIRE(key_length(key + directed_key(random.any(), direction), direction) == key.size());
    const std::string cut = key.substr(0, key.size() - 1);
    REQUIRE(test::code_thrown_by([&] { key_length(cut, direction); }) ==
            Code::kDataCorruptionDetected);
    if (const std::optional<KeyHint> hint = key_hint(value)) {
      REQUIRE(decode_key(key, *hint, direction, arena).is_identical_to(value));
    }
  }
}

TEST_CASE("values rise in MongoDB's order") {
  const Document rising = from_json(R"({"values": [
      {"$minKey": 1}, {"$undefined": true}, null, {"$numberDouble": "NaN"},
      {"$numberDouble": "-Infinity"}, {"$numberDecimal": "-1E+400"}, -9223372036854775807, -1,
      {"$numberDecimal": "-1E-400"}, 0, {"$numberDecimal": "0.1"}, 0.1, 9007199254740992.0,
      9007199254740993, {"$numberDecimal": "9007199254740993.5"}, 9223372036854775807,
      9223372036854775808.0, "", "B", {"$symbol": "a"}, "a\u0000", "é", {}, {"b": 1}, {"a": "x"}, [],
      [1], [1, 1], [2], {"$binary": {"base64": "/w==", "subType": "80"}},
      {"$binary": {"base64": "AAA=", "subType": "00"}}, {"$oid": "000000000000000000000001"}, false,
      true, {"$date": -1}, {"$date": 0}, {"$timestamp": {"t": 1, "i": 9}},
      {"$timestamp": {"t": 4294967295, "i": 0}},
      {"$regularExpression": {"pattern": "a", "options": ""}}, {"$code": "z"},
      {"$code": "a", "$scope": {}}, {"$maxKey": 1}]})");
  const View values = rising["values"].as_view();
  for (size_t position = 1; position < values.count(); ++position) {
    CAPTURE(to_json(values.at(position)));
    CHECK(std::is_lt(compare(values.at(position - 1), values.at(position))));
  }
}

}  // namespace
}  // namespace sheaf::bson
