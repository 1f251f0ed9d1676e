#include "bson/json.h"

#include "bson/builder.h"
#include "bson/iso_date.h"
#include "bson/validate.h"
#include "support/catch.h"

namespace sheaf::bson {
namespace {

using test::code_thrown_by;

std::string as_field(std::string_view json) {
  return fmt::format(R"({{"v":{}}})", json);
}

TEST_CASE("every type has a canonical, a relaxed and a displayed form") {
  struct Forms {
    std::string_view canonical;
    std::string_view displayed;
    /// Empty where it is the canonical one.
    std::string_view relaxed;
  };
  const Forms forms = GENERATE(values<Forms>({
      {R"({"$numberInt":"-7"})", "-7", "-7"},
      {R"({"$numberLong":"3000000000"})", "3000000000", "3000000000"},
      {R"({"$numberDouble":"1.0"})", "1.0", "1.0"},
      {R"({"$numberDouble":"-0.0"})", "-0.0", "-0.0"},
      {R"({"$numberDouble":"1e+300"})", "1e+300", "1e+300"},
      {R"({"$numberDouble":"-Infinity"})", "-inf"},
      {R"({"$numberDecimal":"1.10"})", "1.10"},
      {R"("eight by é\"\\\n")", "\"eight by é\"\\\n\""},
      {R"({"$oid":"56e1fc72e0c917e9c4714161"})", "ObjectId('56e1fc72e0c917e9c4714161')"},
      {R"({"$date":{"$numberLong":"1356351330001"}})", "new Date(1356351330001)",
       R"({"$date":"2012-12-24T12:15:30.001Z"})"},
      {R"({"$date":{"$numberLong":"0"}})", "new Date(0)", R"({"$date":"1970-01-01T00:00:00Z"})"},
      {R"({"$date":{"$numberLong":"-1"}})", "new Date(-1)"},
      {R"({"$binary":{"base64":"Af8=","subType":"80"}})", "BinData(128, 01FF)"},
      {R"({"$regularExpression":{"pattern":"^a","options":"im"}})", "/^a/im"},
      {R"({"$timestamp":{"t":4294967295,"i":2}})", "Timestamp(4294967295, 2)"},
      {R"({"$code":"f","$scope":{"a":true}})", R"(CodeWScope( "f", { a: true }))"},
      {R"({"$symbol":"s"})", R"("s")"},
      {R"([{"$minKey":1},{"$maxKey":1},{"$undefined":true},null,[],{}])",
       "[ MinKey, MaxKey, undefined, null, [], {} ]"},
      {R"({"$regex":"a","$options":"i"})", R"({ $regex: "a", $options: "i" })"},
  }));
  const std::string_view relaxed = forms.relaxed.empty() ? forms.canonical : forms.relaxed;
  const Document document = from_json(as_field(forms.canonical));
  CHECK_NOTHROW(validate(document.view().bytes()));
  CHECK(to_json(document["v"], JsonStyle::kCanonical) == forms.canonical);
  CHECK(to_json(document["v"]) == relaxed);
  CHECK(to_display(document["v"]) == forms.displayed);
  CHECK(from_json(as_field(relaxed))["v"].is_identical_to(document["v"]));
}

TEST_CASE("integers beyond 64 bits load as doubles, and leave their neighbours alone") {
  const Document document = from_json(
      R"({"a":123456789012345678901234567890,"b":-9223372036854775809,"c":9223372036854775807,)"
      R"("d":"\"123456789012345678901234567890","e":9223372036854775808})");
  CHECK(document["a"].is_identical_to(123456789012345678901234567890.0));
  CHECK(document["b"].is_identical_to(-0x1p63));
  CHECK(document["c"].is_identical_to(int64_t{INT64_MAX}));
  CHECK(document["d"].is_identical_to("\"123456789012345678901234567890"));
  CHECK(document["e"].is_identical_to(0x1p63));
}

TEST_CASE("malformed JSON is refused") {
  const std::string_view text =
      GENERATE("", "[]", "{", R"({"a":1}{})", R"({"a":01})", "{\"a\":\"\xFF\"}", R"({"a\u0000":1})",
               R"({"a":{"$oid":"12"}})", R"({"a":{"$numberInt":"3000000000"}})",
               R"({"a":{"$date":"2021-02-30T00:00:00Z"}})", R"({"a":{"$minKey":1,"b":2}})");
  CAPTURE(text);
  CHECK(code_thrown_by([&] { from_json(text); }) == Code::kFailedToParse);
}

TEST_CASE("options of a regular expression that JSON could not hold in order are refused") {
  Arena arena;
  const Document document = Builder().append("v", Value::regex({"a", "é"}, arena)).finish();
  CHECK(code_thrown_by([&] { validate(document.view().bytes()); }) == Code::kInvalidBSON);
}

TEST_CASE("nesting is limited, and a wrapper is not a level") {
  const auto nested = [](size_t arrays) {
    return as_field(std::string(arrays, '[') + R"({"$numberLong":"1"})" + std::string(arrays, ']'));
  };
  JsonReader reader(limits::kDocumentDepth);
  CHECK(code_thrown_by([&] { reader.read(nested(100'000)); }) == Code::kOverflow);
  CHECK(code_thrown_by([&] { reader.read(nested(limits::kDocumentDepth)); }) == Code::kOverflow);
  const View deepest = reader.read(nested(limits::kDocumentDepth - 1));
  CHECK_NOTHROW(validate(deepest.bytes(), limits::kDocumentDepth));
}

TEST_CASE("ISO dates are read in their usual spellings") {
  CHECK(parse_iso_date("2012-12-24T13:15:30.501999+01:00") == 1356351330501);
  CHECK(parse_iso_date("2012-12-24T06:45:30.5-0530") == 1356351330500);
  CHECK(parse_iso_date("1969-12-31 23:59") == -60'000);
  CHECK(parse_iso_date("1970-01-02") == 86'400'000);
  CHECK_FALSE(parse_iso_date("1970-01-02T24:00:00Z"));
  CHECK_FALSE(parse_iso_date("1970-1-2"));
}

TEST_CASE("a long string is displayed cut short between characters") {
  std::string text = "a";
  for (int count = 0; count < 200; ++count) {
    text += "é";
  }
  CHECK(to_display(text).ends_with("é...\""));
  CHECK(to_display(text).size() < 160);
}

}  // namespace
}  // namespace sheaf::bson
