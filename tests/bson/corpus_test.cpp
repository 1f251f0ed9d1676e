// Runs the official BSON test files (mongodb/specifications, source/bson-corpus/tests), which are
// not part of this project: SHEAF_BSON_CORPUS=FOLDER build/tests/bson_test '[corpus]'

#include <absl/strings/escaping.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/table.h"
#include "bson/builder.h"
#include "bson/json.h"
#include "bson/validate.h"
#include "support/catch.h"

namespace sheaf::bson {
namespace {

using Json = nlohmann::json;
using test::code_thrown_by;

struct Exemption {
  std::string_view name;
  std::string_view reason;
};

constexpr Exemption kExemptions[] = {
    {"Bad $date (number, not string or hash)",
     "older versions of mongoexport write dates so, and mongoimport reads them"},
};

/// JSON text as a value in which the spelling of a wrapped double, which is free, is not kept.
Json meaning_of(const std::string& text) {
  return Json::parse(text, [](int /*depth*/, Json::parse_event_t event, Json& parsed) {
    if (event == Json::parse_event_t::object_end && parsed.contains("$numberDouble")) {
      parsed["$numberDouble"] = fmt::format("{}", std::stod(parsed.value("$numberDouble", "")));
    }
    return true;
  });
}

std::string bytes_of(const Json& test, const char* field) {
  return absl::HexStringToBytes(test.value(field, ""));
}

void check_valid(const Json& test) {
  const Json canonical = meaning_of(test["canonical_extjson"]);
  const std::string bytes = bytes_of(test, "canonical_bson");
  Builder rebuilt;
  for (const Field field : validate(bytes)) {
    rebuilt.append(field);
  }
  CHECK(rebuilt.view().bytes() == bytes);
  for (const char* field : {"canonical_bson", "degenerate_bson"}) {
    if (test.contains(field)) {
      const std::string input = bytes_of(test, field);
      CHECK(meaning_of(to_json(validate(input), JsonStyle::kCanonical)) == canonical);
    }
  }
  for (const char* field : {"canonical_extjson", "degenerate_extjson"}) {
    if (test.contains(field)) {
      const Document parsed = from_json(test.value(field, ""));
      CHECK(meaning_of(to_json(parsed, JsonStyle::kCanonical)) == canonical);
      CHECK((test.value("lossy", false) || parsed.view().bytes() == bytes));
    }
  }
  if (const std::string relaxed = test.value("relaxed_extjson", ""); !relaxed.empty()) {
    CHECK(meaning_of(to_json(validate(bytes))) == meaning_of(relaxed));
    CHECK(meaning_of(to_json(from_json(relaxed))) == meaning_of(relaxed));
  }
}

TEST_CASE("the BSON corpus passes", "[.corpus]") {
  const char* folder = std::getenv("SHEAF_BSON_CORPUS");
  REQUIRE(folder != nullptr);
  size_t files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != ".json") {
      continue;
    }
    ++files;
    Json file = Json::parse(std::ifstream(entry.path()));
    for (const Json& test : file["valid"]) {
      CAPTURE(entry.path(), test);
      check_valid(test);
    }
    for (const Json& test : file["decodeErrors"]) {
      CAPTURE(entry.path(), test);
      CHECK(code_thrown_by([&] { validate(bytes_of(test, "bson")); }) == Code::kInvalidBSON);
    }
    for (const Json& test : file["parseErrors"]) {
      CAPTURE(entry.path(), test);
      const std::string text = test["string"];
      if (const Exemption* exemption = find_by_name(kExemptions, test.value("description", ""))) {
        WARN(exemption->name << " does not apply: " << exemption->reason);
      } else if (file["bson_type"] == "0x13") {
        CHECK_FALSE(Decimal::parse(text));
      } else {
        CHECK(code_thrown_by([&] { from_json(text); }));
      }
    }
  }
  CHECK(files > 0);
}

}  // namespace
}  // namespace sheaf::bson
