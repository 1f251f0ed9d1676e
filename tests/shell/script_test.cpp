// The shell without a terminal: --eval, script files and piped input.
#include <algorithm>
#include <filesystem>
#include <fstream>

#include "support/catch.h"
#include "support/process.h"
#include "support/temporary_directory.h"

namespace sheaf::test {
namespace {

class Folder : public TemporaryDirectory {
 public:
  Outcome shell(std::vector<std::string> arguments, std::string input = {}) const {
    return run_sheaf(path(), std::move(arguments), std::move(input));
  }

  Outcome script(std::string_view text) const {
    std::ofstream(*this / "script.js") << text;
    return shell({"script.js"});
  }
};

bool mentions(const std::string& text, std::string_view part) {
  return text.contains(part);
}

TEST_CASE_METHOD(Folder, "--eval prints the last value, and the whole of a cursor") {
  CHECK(shell({"--eval", "use films", "--eval", "const n = 2", "--eval", "[db, n]"}).output ==
        "[ films, 2 ]\n");
  const Outcome all = shell(
      {"--eval", "db.c.insertMany(Array.from({length: 2345}, (_, _id) => ({_id}))); db.c.find()"});
  CHECK(std::ranges::count(all.output, '{') == 2345);
  CHECK(all.output.ends_with("  { _id: 2343 },\n  { _id: 2344 }\n]\n"));
}

TEST_CASE_METHOD(Folder, "--json prints Extended JSON") {
  const std::string query = "db.c.save({_id: 1}); db.c.find()";
  CHECK(shell({"--json=relaxed", "--eval", query}).output == "[\n  {\n    \"_id\": 1\n  }\n]\n");
  CHECK(shell({"--json", "--eval", "1"}).output == "{\n  \"$numberInt\": \"1\"\n}\n");
  const Outcome failed = shell({"--json=relaxed", "--eval", "db.runCommand({nothing: 1})"});
  CHECK(failed.status == 1);
  CHECK(mentions(failed.output, "\"code\": 59"));
}

TEST_CASE_METHOD(Folder, "looking creates no store") {
  CHECK(shell({"--eval", "db.c.find().toArray(); db.getCollectionNames()"}).output == "[]\n");
  CHECK(std::filesystem::is_empty(path()));
  CHECK(shell({"mine.sheaf", "films", "--eval", "db.c.insertOne({}); db"}).output == "films\n");
  CHECK(std::filesystem::exists(*this / "mine.sheaf"));
}

TEST_CASE_METHOD(Folder, "a script may start with use, and have a byte-order mark and CRLF") {
  const Outcome outcome = script(
      "\xEF\xBB\xBFuse films\r\n"
      "const text = `\nuse nothing\n`; /*\nuse nothing\n*/\r\n"
      "const it = [db.getName(), text.trim()];\r\n"
      "use 'second-one'; // comment\r\n"
      "if (it.length > 2)\n  use third\n"
      "print(\n  it\n, db)\r\n");
  CHECK(outcome.errors.empty());
  CHECK(outcome.output == "[ 'films', 'use nothing' ] second-one\n");
}

TEST_CASE_METHOD(Folder, "an error gives its code, its message and the script's lines") {
  const Outcome outcome = script(
      "print('before');\n"
      "function add() {\n"
      "  db.c.insertOne({_id: 1});\n"
      "}\n"
      "add();\n"
      "add();\n"
      "print('after');\n");
  CHECK(outcome.status == 1);
  CHECK(outcome.output == "before\n");
  CHECK(outcome.errors.starts_with("MongoServerError: E11000 duplicate key error"));
  CHECK(outcome.errors.ends_with("(code 11000)\n    at script.js:3\n    at script.js:6\n"));
}

TEST_CASE_METHOD(Folder, "every kind of failure exits 1 and says why") {
  const auto [text, reason] = GENERATE(table<const char*, const char*>({
      {"print(1)\nlet = = 2", "script.js:2"},
      {"throw 'plain'", "Error: plain"},
      {"load('absent.js')", "absent.js"},
      {"print('caf\xE9')", "not UTF-8"},
      {"(async () => { await 1; db.c.nothing(); })()", "nothing"},
      {"setTimeout(() => { throw new Error('late'); }, 1)", "late"},
      {"function recurse() { recurse(); return 1; } recurse()", "RangeError"},
      {"use a.b", "cannot name a database"},
      {"db = 5", "db must be a database"},
  }));
  const Outcome outcome = script(text);
  CAPTURE(text, outcome.errors);
  CHECK(outcome.status == 1);
  CHECK(mentions(outcome.errors, reason));
}

TEST_CASE_METHOD(Folder, "a wrong command line is refused") {
  const auto arguments =
      GENERATE(values<std::vector<std::string>>({{"absent.js"},
                                                 {"--nothing"},
                                                 {"imprt", "films.json"},
                                                 {"one", "two"},
                                                 {"--json=pretty"},
                                                 {"-u", "ann", "-p", "secret"}}));
  const Outcome outcome = shell(arguments);
  CHECK(outcome.status == 1);
  CHECK(!outcome.errors.empty());
}

TEST_CASE_METHOD(Folder, "quit sets the exit status, and cannot be caught") {
  const Outcome outcome = script("try { quit(3); } finally { print('survived'); }");
  CHECK(outcome.status == 3);
  CHECK(outcome.output.empty());
}

TEST_CASE_METHOD(Folder, "scripts load others, use files, and wait for timers") {
  const Outcome outcome = script(
      "require('fs').writeFileSync('part.js', 'use films\\nvar part = db.getName();');\n"
      "load('part.js');\n"
      "(async () => { await new Promise(done => setTimeout(done, 5)); print(part); })();\n");
  CHECK(outcome.output == "films\n");
}

TEST_CASE_METHOD(Folder, "piped input prints each value, and stops at an error") {
  const Outcome outcome = shell({},
                                "const n = 1\n"
                                "const n = 2\n"
                                "const {insertedId} = db.c.insertOne({\n"
                                "  _id: n, text: ')'\n"
                                "})\n"
                                "db.c.find()\n"
                                "  // only the key\n"
                                "  .projection({_id: 1})\n"
                                "1 +\n"
                                "2\n"
                                "db.c.find({$nothing: 1})\n"
                                "print('after')\n");
  CHECK(outcome.output == "[ { _id: 2 } ]\n3\n");
  CHECK(outcome.errors.ends_with("(code 2)\n    at stdin:11\n"));
  CHECK(outcome.status == 1);
  CHECK(shell({}, "print(1").status == 1);
  CHECK(shell({}, "if (false) {\n}\nelse print(1)\ntry { none }\ncatch { print(2) }").output ==
        "1\n2\n");
}

TEST_CASE_METHOD(Folder, "one shell finds another's query on a server, and kills it") {
  const ServerProcess server;
  Process victim({.words = {sheaf_binary(), server.address(), "--eval",
                            "const fanOut = [{$set: {n: {$range: [0, 9999]}}}, {$unwind: '$n'}];"
                            "db.c.insertOne({});"
                            "db.c.aggregate([...fanOut, ...fanOut, ...fanOut, {$count: 'n'}])"}});
  CHECK(shell({server.address(), "--eval",
               "let found; while (!(found = db.currentOp({'command.aggregate': 'c'}).inprog[0])) "
               "sleep(5);"
               "db.killOp(found.opid).ok"})
            .output == "1\n");
  CHECK(mentions(victim.wait().errors, "(code 11601)"));
}

TEST_CASE("too little address space is reported, and is no crash") {
  const Outcome outcome =
      run({.words = {"sh", "-c", "ulimit -v 2000000; exec \"$0\" --eval 1", sheaf_binary()}});
  CHECK(outcome.status == 1);
  CHECK(mentions(outcome.errors, "ulimit -v"));
}

}  // namespace
}  // namespace sheaf::test
