#include "support/catch.h"
#include "workspace.h"

namespace sheaf::test {
namespace {

using namespace std::string_view_literals;

/// A file, and either the documents that it gives or part of the message that refuses it.
struct Sample {
  std::string_view flags;
  std::string_view text;
  std::string_view expected;
};

constexpr std::string_view kTwoDocuments = "{\"a\":1}\n{\"a\":\"}\"}\n";
constexpr std::string_view kTwoRows = "{\"a\":1,\"b\":\"é\"}\n{\"a\":2.5,\"b\":\"y\"}\n";
constexpr std::string_view kTable = "--type csv --headerline";

constexpr Sample kReadable[] = {
    {"", kTwoDocuments, kTwoDocuments},
    {"--jsonArray", kTwoDocuments, kTwoDocuments},
    {"", R"([{"a":1},{"a":"}"}])", kTwoDocuments},
    {"", R"({"a":1}{"a":"}"})", kTwoDocuments},
    {"", "\xEF\xBB\xBF[\r\n {\r\n  \"a\": 1\r\n },\r\n\r\n {\"a\": \"}\"}\r\n]\r\n", kTwoDocuments},
    {"", R"({"a":2147483648,"b":1e3,"c":100000000000000000000})",
     "{\"a\":2147483648,\"b\":1000.0,\"c\":1e+20}\n"},
    {"--legacy", "{a: NumberLong(1), 'b': ISODate('2020-01-02'), c: /x/i}",
     R"({"a":{"$numberLong":"1"},"b":{"$date":"2020-01-02T00:00:00Z"},"c":{"$regularExpression":{"pattern":"x","options":"i"}}})"
     "\n"},
    {"", "[]", ""},
    {"--type tsv --headerline --quotes none", "a\tb\n1\t\"x\n2\ty\"\n",
     "{\"a\":1,\"b\":\"\\\"x\"}\n{\"a\":2,\"b\":\"y\\\"\"}\n"},
    {kTable, "Price (incl. VAT),b,c\n1,7E2,1e-05\n",
     "{\"Price (incl. VAT)\":1,\"b\":\"7E2\",\"c\":1e-05}\n"},
    {kTable, "a,b\n1,é\n2.5,y\n", kTwoRows},
    {kTable, "\xEF\xBB\xBF\r\na, b\r\n1, é\r\n\r\n,\r\n\"2.5\",\"y\"", kTwoRows},
    {kTable, "a,b\r1,é\r2.5,y\r", kTwoRows},
    {kTable, "a;b;\n1;é;\n2.5;y;\n", kTwoRows},
    {kTable, "sep=|\na|b\n1|é\n2.5|y\n", kTwoRows},
    {"--type tsv --headerline", "a\tb\n1\té\n2.5\ty\n", kTwoRows},
    {"--type tsv --headerline", "a,b\n1,é\n2.5,y\n", kTwoRows},
    {"--type csv --fields a,b", "1,é\n2.5,y\n", kTwoRows},
    {"--type csv --headerline --decimalMark comma", "a;b\n1;é\n2,5;y\n", kTwoRows},
    {"--type csv --headerline --skipLines 1", "Report\na,b\n1,é\n2.5,y\n", kTwoRows},
    {"--type csv --headerline --encoding windows-1252", "a,b\n1,\xE9\n2.5,y\n", kTwoRows},
    {"--type csv --headerline --encoding utf-16",
     "\xFF\xFE"
     "a\0\n\0"
     "1\0"sv,
     "{\"a\":1}\n"},
    {"--type tsv --headerline", "a,b\tc\n5\" nail\t\"x\n",
     "{\"a,b\":\"5\\\" nail\",\"c\":\"\\\"x\"}\n"},
    {kTable, "a,b\n\"x,\n\"\"y\"\"\",\n", "{\"a\":\"x,\\n\\\"y\\\"\",\"b\":\"\"}\n"},
    {kTable, "a,b,c,d,e\n00501,+15551234,12345678901234567890,12E3,0.12345678901234567890\n",
     R"({"a":"00501","b":"+15551234","c":"12345678901234567890","d":"12E3","e":"0.12345678901234567890"})"
     "\n"},
    {"--type csv --headerline --ignoreBlanks", "a.b,c,a.d\n1,,2\n,3,\n",
     "{\"a\":{\"b\":1,\"d\":2}}\n{\"c\":3}\n"},
    {"--type csv --headerline --useArrayIndexFields", "t.0,t.1\nx,y\n", "{\"t\":[\"x\",\"y\"]}\n"},
    {"--type csv --headerline --raggedRows", "a,b\n1\n1,2,3\n",
     "{\"a\":1}\n{\"a\":1,\"b\":2,\"field2\":3}\n"},
    {"--type csv --headerline --columnsHaveTypes",
     "a.string(),b.int64(),c.boolean(),d.date(02/01/2006),e.decimal(),f.binary(hex)\n1,2,TRUE,03/"
     "04/2020,1.10,ff\n",
     R"({"a":"1","b":{"$numberLong":"2"},"c":true,"d":{"$date":"2020-04-03T00:00:00Z"},"e":{"$numberDecimal":"1.10"},)"
     R"("f":{"$binary":{"base64":"/w==","subType":"00"}}})"
     "\n"},
    {"--type csv -f a.int32(),b.auto() --columnsHaveTypes --parseGrace autoCast", "1.5,1\n",
     "{\"a\":1.5,\"b\":1}\n"},
    {"--type csv -f a.int32(),b.auto() --columnsHaveTypes --parseGrace skipField", "x,1\n",
     "{\"b\":1}\n"},
    {"--type csv -f a.int32(),b.auto() --columnsHaveTypes --parseGrace skipRow", "x,1\n2,3\n",
     "{\"a\":2,\"b\":3}\n"},
};

constexpr Sample kUnreadable[] = {
    {"", "{\"a\":1}\n{\"é\":1,}\n", "line 2, column 8"},
    {"", "[{\"a\":1},\n{\"a\":2}", "closing ']'"},
    {"", "[{\"a\":1}\n{\"a\":2}]", "line 2, column 1: expected ','"},
    {"", "{\"a\":\"x\n{\"a\":2}\n", "line 1"},
    {"", "[1,2]", "expected a document"},
    {"", " \n", "is empty"},
    {"--type tsv --headerline", "a\tb\n1\t\"x\n2\ty\"\n", "--quotes none"},
    {kTable, "a;b\n1.234;2\n", "--decimalMark"},
    {kTable, "a.int32()\n1\n", "--columnsHaveTypes"},
    {kTable, ",a\n0,1\n", "empty heading"},
    {"", "{a:1}", "--legacy"},
    {"", "{\"a\":\"\xE9\"}", "--encoding"},
    {"", R"({"a":{"$oid":"12"}})", "$oid"},
    {"", "a,b\n1,2\n", "--type csv"},
    {"", "\x1F\x8B\x08\x01", "compressed data"},
    {"--headerline", "{}", "is for tables"},
    {"--type csv", "a\n1\n", "--headerline"},
    {"--mode replace", "{}", "insert, upsert, merge, delete"},
    {"--stopOnError", "{\"_id\":1}{\"_id\":1}", "duplicate key"},
    {"--skipErrors", "nothing of use", "no readable document"},
    {kTable, "Report\na,b\n1,2\n", "--skipLines"},
    {kTable, "a,b\n1,2\n3\n", "line 3, column 2: the row ends before the column 'b'"},
    {kTable, "a,b\n1,2,3\n", "--raggedRows"},
    {kTable, "a,b\n1,2\na,b\n", "line 3, column 1: this row repeats the header"},
    {kTable, "a,a\n1,2\n", "claim the same field"},
    {kTable, "a,a.b\n1,2\n", "claim the same field"},
    {kTable, "a,b\n1,\"x\n2,y\n", "line 2, column 3: this quoted cell"},
    {kTable, "a,b\n1,\xE9\n", "--encoding"},
    {kTable, "a,b\n1,x\0\n"sv, "line 2, column 4: a table cannot hold a null byte"},
    {kTable, "a;b\n1,5;2\n", "--decimalMark"},
    {"--type tsv --headerline", "a\tb\n1,5\t2\n", "--decimalMark"},
    {"--type csv --headerline --columnsHaveTypes", "a.int32()\n\x1B[2J\n",
     "'\\x1b[2J' in the column 'a' is not of type int32"},
};

std::string numbered_lines(int count) {
  std::string text;
  for (int number = 0; number < count; ++number) {
    text.append(fmt::format("{{\"_id\":{},\"text\":\"{:x>{}}\"}}\n", number, "", number % 200));
  }
  return text;
}

TEST_CASE("files as people save them load like clean ones") {
  const Workspace folder;
  for (const Sample& sample : kReadable) {
    CAPTURE(sample.flags, sample.text);
    folder.must(fmt::format("import -c c --drop {}", sample.flags), std::string(sample.text));
    CHECK(folder.contents() == sample.expected);
  }
}

TEST_CASE("a bad file is refused with its cause, and the old collection stays") {
  const Workspace folder;
  folder.must("import -c c", std::string(kTwoDocuments));
  for (const Sample& sample : kUnreadable) {
    CAPTURE(sample.flags, sample.text);
    CHECK(contains(folder.refusal(fmt::format("import -c c --drop {}", sample.flags),
                                  std::string(sample.text)),
                   sample.expected));
    CHECK(folder.contents() == kTwoDocuments);
  }
}

TEST_CASE("a file of many chunks keeps its order, and a late fault undoes it all") {
  const Workspace folder;
  const std::string text = numbered_lines(60'000);
  folder.write("c.json", text);
  folder.must("import c.json");
  CHECK((folder.contents() == text));

  folder.write("more.json", "{\"_id\":-1}\n" + text + "{\"_id\":");
  for (const std::string_view flags : {"", "--drop", "--mode upsert"}) {
    CHECK(contains(folder.refusal(fmt::format("import more.json -c c {}", flags)),
                   "more.json, line 60002"));
    CHECK((folder.contents() == text));
  }
}

TEST_CASE("the file's name gives the collection, the type and the compression") {
  const Workspace folder;
  folder.must("import -c c", std::string(kTwoRows));
  folder.must("export -c c -f a,b -o Rows.CSV.gz");
  CHECK(folder.read("Rows.CSV.gz").starts_with("\x1F\x8B"));
  folder.must("import Rows.CSV.gz --headerline");
  CHECK(folder.contents("-c Rows") == kTwoRows);
}

TEST_CASE("what is left out is listed by line") {
  const Workspace folder;
  SECTION("malformed documents, on request") {
    const Outcome outcome =
        folder.run("import -c c --skipErrors", "{\"a\":1}\n{\"a\":\n\n{\"a\" 2}\n{\"a\":\"}\"}\n");
    CHECK(outcome.status == 0);
    CHECK(contains(outcome.errors, "skipped standard input, line 4"));
    CHECK(folder.contents() == kTwoDocuments);
  }
  SECTION("duplicates, of which the first wins") {
    const std::string errors = folder.refusal(
        "import -c c", "{\"_id\":1,\"n\":1}\n\n{\"_id\":2}\n{\"_id\":1.0,\"n\":2}\n");
    CHECK(contains(errors, "line 4: E11000"));
    CHECK(contains(errors, "2 document(s) imported successfully. 1 document(s) failed to import."));
    CHECK(folder.contents() == "{\"_id\":1,\"n\":1}\n{\"_id\":2}\n");
  }
}

TEST_CASE("a column of both numbers and text is pointed out") {
  const Outcome outcome =
      Workspace().run("import -c c --type csv --headerline", "n,s\n1,a\n\"1,200\",b\n");
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.errors, "line 3, column 2: '1,200' stays text, though the column 'n'"));
  CHECK_FALSE(contains(outcome.errors, "column 's'"));
}

TEST_CASE("modes change the documents that match, in a store and on a server") {
  const Sample sample =
      GENERATE(Sample{"--mode upsert", R"({"_id":1,"b":3}{"_id":3})",
                      "{\"_id\":1,\"b\":3}\n{\"_id\":2,\"k\":\"y\"}\n{\"_id\":3}\n"},
               Sample{"--mode merge --upsertFields k", R"({"k":"y","b":3})",
                      "{\"_id\":1,\"k\":\"x\"}\n{\"_id\":2,\"k\":\"y\",\"b\":3}\n"},
               Sample{"--mode delete --upsertFields k", R"({"k":"x"}{"k":{"$ne":0}})",
                      "{\"_id\":2,\"k\":\"y\"}\n"});
  const Workspace folder;
  const ServerProcess server;
  for (const std::string& place : {std::string("other.sheaf"), server.address()}) {
    CAPTURE(sample.flags, place);
    folder.must("import -c c " + place, R"({"_id":1,"k":"x"}{"_id":2,"k":"y"})");
    folder.must(fmt::format("import -c c {} {}", place, sample.flags), std::string(sample.text));
    CHECK(folder.contents("-c c " + place) == sample.expected);
  }
}

TEST_CASE("documents past the limits are refused") {
  const Workspace folder;
  const auto nested = [](size_t levels) {
    return "{\"a\":" + std::string(levels - 1, '[') + std::string(levels - 1, ']') + "}";
  };
  folder.must("import -c c", nested(180));
  CHECK(contains(folder.refusal("import -c c", nested(181)), "180"));
  folder.write("c.json", "{\"a\":\"" + std::string(16 << 20, 'x') + "\"}");
  CHECK(contains(folder.refusal("import c.json"), "16 MB"));
}

TEST_CASE("a terminal shows progress") {
  const Workspace folder;
  folder.write("c.json", kTwoDocuments);
  const Outcome outcome = run({.words = {sheaf_binary(), "import", "c.json"},
                               .directory = folder.path(),
                               .terminal = true});
  CHECK(contains(outcome.output, "100%  2 documents"));
}

}  // namespace
}  // namespace sheaf::test
