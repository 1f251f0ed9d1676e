#include "workspace.h"

namespace sheaf::test {
namespace {

constexpr std::string_view kFilms =
    R"({"_id":1,"title":"B, \"the\" first","year":1999,"cast":["x","y"],"at":{"city":"Oslo"}})"
    R"({"_id":2,"title":"A","year":2001,"cast":[]})";

TEST_CASE("export then import keeps every type") {
  const Workspace folder;
  folder.must("import -c c", std::string(every_type()));
  for (const std::string_view flags :
       {"", "--jsonFormat canonical", "--jsonArray", "--pretty", "--pretty --jsonArray"}) {
    CAPTURE(flags);
    folder.must(fmt::format("export -c c -o again.json {}", flags));
    folder.must("import again.json --drop");
    CHECK(folder.must("export -c again --jsonFormat canonical") == every_type());
  }
}

TEST_CASE("flags choose the documents, the fields and the form") {
  const auto [flags, expected] = GENERATE(table<std::string, std::string>({
      {"-q {year:{$gt:2000}} -f title", "{\"_id\":2,\"title\":\"A\"}\n"},
      {"--sort {title:1} --skip 1 --limit 1 -f at.city",
       "{\"_id\":1,\"at\":{\"city\":\"Oslo\"}}\n"},
      {"-f _id --jsonArray --forceTableScan", "[{\"_id\":1},{\"_id\":2}]\n"},
      {"-q {year:0} --jsonArray", "[]\n"},
      {"-q {_id:2} -f cast --pretty", "{\n\t\"_id\": 2,\n\t\"cast\": []\n}\n"},
      {"--type csv -f title,cast.1,at.city,cast",
       "title,cast.1,at.city,cast\n\"B, \"\"the\"\" "
       "first\",y,Oslo,\"[\"\"x\"\",\"\"y\"\"]\"\nA,,,[]\n"},
      {"--type tsv -f _id,year --noHeaderLine", "1\t1999\n2\t2001\n"},
      {"--type csv -f at.city", "at.city\nOslo\n\"\"\n"},
  }));
  const Workspace folder;
  folder.must("import -c c", std::string(kFilms));
  CHECK(folder.must("export -c c " + flags) == expected);
}

TEST_CASE("text that a spreadsheet would run stays text") {
  const Workspace folder;
  folder.must("import -c c",
              R"j({"a":"=1+1"}{"a":" @x"}{"a":"-2"}{"a":-2}{"a":"x;+y"}{"a":"\tz"})j");
  CHECK(folder.must("export -c c --type csv -f a") ==
        "a\n'=1+1\n' @x\n'-2\n-2\n\"x;+y\"\n\"'\tz\"\n");
  CHECK(folder.must("export -c c --type csv -f a --limit 1 --allowFormulas") == "a\n=1+1\n");
}

TEST_CASE("data cannot command a terminal") {
  const Workspace folder;
  folder.must("import -c c", R"({"a":"\u001b[2J"})");
  const auto in_terminal = [&](std::vector<std::string> words) {
    words.insert(words.begin(), sheaf_binary());
    return run({.words = words, .directory = folder.path(), .terminal = true}).output;
  };
  CHECK(contains(in_terminal({"export", "-c", "c", "--type", "csv", "-f", "a"}), "\\x1b[2J"));
  CHECK(contains(in_terminal({"dump", "--archive"}), "not for a terminal"));
}

TEST_CASE("a failed export leaves the old file, and creates no store") {
  const Workspace folder;
  folder.write("out.json", "old");
  CHECK(contains(folder.refusal("export -c c -o out.json"), "no collection test.c"));
  CHECK_FALSE(folder.has("store.sheaf"));
  folder.must("import -c c", std::string(kFilms));
  CHECK(contains(folder.refusal("export -c c -o out.json -q {a:{$nope:1}}"), "$nope"));
  CHECK(contains(folder.refusal("export -c c -o out.csv"), "--fields"));
  CHECK(contains(folder.refusal("export -c c -o /dev/full"), "No space left"));
  CHECK(folder.read("out.json") == "old");
}

TEST_CASE("nothing is written over the store that is being read") {
  const Workspace folder;
  folder.must("import -c c", std::string(kFilms));
  CHECK(contains(folder.refusal("export -c c -o ./store.sheaf"), "the store itself"));
  CHECK(contains(folder.refusal("dump --archive=store.sheaf"), "the store itself"));
  CHECK(folder.must("export -c c -f _id") == "{\"_id\":1}\n{\"_id\":2}\n");
}

}  // namespace
}  // namespace sheaf::test
