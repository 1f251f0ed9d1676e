#include <filesystem>
#include <map>

#include "bson/builder.h"
#include "bson/json.h"
#include "workspace.h"

namespace sheaf::test {
namespace {

/// Fills the database `test` with every type, indexes, a validator, a view and odd names.
void furnish(const Workspace& folder) {
  folder.must("import -c c", std::string(every_type()));
  folder.must("import -c a/../odd/%é", R"({"_id":1})");
  folder.must("import -c " + std::string(245, 'n'), R"({"_id":1})");
  folder.must("import -c checked", R"({"_id":"older than the validator"})");
  folder.command(R"({"collMod":"checked","validator":{"n":{"$exists":true}}})");
  folder.command(R"({"create":"empty"})");
  folder.command(R"({"create":"ring","capped":true,"size":4096,"max":2})");
  folder.must("import -c ring", R"({"_id":1}{"_id":2}{"_id":3})");
  folder.command(R"({"create":"caseless","collation":{"locale":"en","strength":2}})");
  folder.command(
      R"({"createIndexes":"caseless","indexes":[{"key":{"k":1},"name":"k","unique":true,"collation":{"locale":"simple"}}]})");
  folder.must("import -c caseless", R"({"_id":1,"k":"a"}{"_id":2,"k":"A"})");
  folder.command(R"({"create":"view","viewOn":"c","pipeline":[{"$project":{"int":1}}]})");
  folder.command(
      R"({"createIndexes":"c","indexes":[{"key":{"int":-1},"name":"i","unique":true,"sparse":true},
                                                    {"key":{"plain":"text"},"name":"words"}]})");
}

/// Every collection's options, indexes and documents, as one text.
std::string portrait(const Workspace& folder, const std::string& store) {
  std::map<std::string, std::string> parts;
  const bson::Document listing = folder.command(R"({"listCollections":1})", store);
  for (const bson::Field item : listing["cursor"].as_view()["firstBatch"].as_view()) {
    const bson::View collection = item.value.as_view();
    const std::string name(collection["name"].as_string());
    if (name.starts_with("system.")) {
      continue;
    }
    parts[name] = bson::to_json(collection["options"]) +
                  folder.must(fmt::format("export {} -c {}", store, name));
    if (!collection["type"].is_identical_to("view")) {
      parts[name] += bson::to_json(
          folder.command(fmt::format(R"({{"listIndexes":"{}"}})", name), store)["cursor"]);
    }
  }
  std::string text;
  for (const auto& [name, part] : parts) {
    text.append(fmt::format("{}: {}\n", name, part));
  }
  return text;
}

TEST_CASE("dump then restore keeps documents, indexes, options and views") {
  const Workspace folder;
  furnish(folder);
  const std::string original = portrait(folder, "store.sheaf");
  const auto [out, in] = GENERATE(table<std::string, std::string>({
      {"", ""},
      {"-d test -o saved --gzip", "saved/test"},
      {"--archive=saved", "--archive=saved"},
      {"--archive=saved.gz --gzip", "saved.gz"},
      {"--archive", "--archive"},
  }));
  const std::string piped = folder.must("dump " + out);
  folder.must("restore other.sheaf " + in, piped);
  CHECK(portrait(folder, "other.sheaf") == original);

  CHECK(contains(folder.refusal("restore other.sheaf " + in, piped), "E11000"));
  folder.must("import other.sheaf -c checked", R"({"n":1})");
  folder.must("restore other.sheaf --drop " + in, piped);
  CHECK(portrait(folder, "other.sheaf") == original);
}

TEST_CASE("a dump of many batches has every live document, in order") {
  const Workspace folder;
  std::string text;
  for (int number = 0; number < 3000; ++number) {
    text.append(fmt::format("{{\"_id\":{},\"text\":\"{:x>1000}\"}}\n", -number, ""));
  }
  folder.must("import -c c", text);
  folder.command(
      R"({"createIndexes":"visits","indexes":[{"key":{"at":1},"name":"ttl","expireAfterSeconds":1}]})");
  folder.must("import -c visits", R"({"_id":1,"at":{"$date":"2001-01-01T00:00:00Z"}}{"_id":2})");
  folder.must("dump");
  folder.must("restore other.sheaf --noIndexRestore");
  CHECK((folder.contents("other.sheaf -c c") == text));
  CHECK(folder.contents("other.sheaf -c visits") == "{\"_id\":2}\n");
}

TEST_CASE("flags select and rename what is restored") {
  const Workspace folder;
  folder.must("import -c a", R"({"_id":1}{"_id":2})");
  folder.must("import -c b", R"({"_id":3})");
  folder.must("dump");
  folder.must("restore --nsExclude *.b --nsFrom test.* --nsTo old.*_1");
  CHECK(folder.contents("-d old -c a_1") == "{\"_id\":1}\n{\"_id\":2}\n");
  folder.refusal("export -d old -c b_1");

  folder.must("dump -d test -c a -q {_id:2} -o part");
  folder.must("restore part/test/a.bson -d new -c single");
  CHECK(folder.contents("-d new -c single") == "{\"_id\":2}\n");

  folder.must("restore dry.sheaf --dryRun");
  CHECK_FALSE(folder.has("dry.sheaf"));
  CHECK(contains(folder.refusal("restore --nsFrom test.a --nsTo test.b"), "two collections"));
  CHECK(contains(folder.refusal("restore --drop --nsFrom test --nsTo old"), "matches nothing"));
  CHECK(contains(folder.refusal("restore --nsInclude none.*"), "no collection to restore"));
}

TEST_CASE("a second dump into a folder replaces the first, in whichever form") {
  const Workspace folder;
  folder.must("import -c c", R"({"_id":1})");
  folder.must("dump");
  folder.must("import -c c", R"({"_id":2})");
  folder.must("dump --gzip");
  folder.must("restore other.sheaf");
  CHECK(folder.contents("other.sheaf -c c") == folder.contents());
  CHECK(std::filesystem::status(folder.path() + "/dump/test/c.bson.gz").permissions() ==
        static_cast<std::filesystem::perms>(0600));
}

TEST_CASE("a database that MongoDB reserves moves only when it is named") {
  const Workspace folder;
  folder.must("import -c c", R"({"_id":1})");
  folder.must("import -d local -c c", R"({"_id":2})");
  CHECK(contains(folder.refusal("dump"), "left out local.c"));
  folder.must("copy store.sheaf other.sheaf -d local");
  CHECK(folder.contents("other.sheaf -d local -c c") == "{\"_id\":2}\n");
}

TEST_CASE("options that only say how mongod stores a collection are left out, with a warning") {
  const Workspace folder;
  folder.must("import -c c", R"({"_id":1})");
  folder.must("dump");
  folder.write("dump/test/c.metadata.json", R"({"options":{"storageEngine":{"wiredTiger":{}}}})");
  const Outcome outcome = folder.run("restore other.sheaf");
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.errors, "left out the option storageEngine"));
  CHECK(folder.contents("other.sheaf -c c") == folder.contents());
}

TEST_CASE("a damaged dump does not replace a collection") {
  const Workspace folder;
  folder.must("import -c c", R"({"_id":1,"text":"as it was dumped"})");
  const std::string archive = folder.must("dump --archive");
  folder.must("dump");
  const std::string documents = folder.read("dump/test/c.bson");
  folder.must("import -c c --drop", R"({"_id":2})");

  for (size_t length = 0; length < archive.size(); length += 13) {
    folder.refusal("restore --drop --archive", archive.substr(0, length));
  }
  std::string altered = archive;
  altered[altered.find("dumped")] = 'D';
  CHECK(contains(folder.refusal("restore --drop --archive", altered), "checksum"));
  folder.write("dump/test/c.bson", documents + documents.substr(0, 9));
  CHECK(contains(folder.refusal("restore --drop"), "cut short"));
  folder.write("dump/test/c.bson", documents.substr(0, 4) + '\x63' + documents.substr(5));
  CHECK(contains(folder.refusal("restore --drop"), "damaged document"));
  folder.write("dump/test/c.bson", documents);
  folder.write("dump/test/c.metadata.json", R"({"options":{"noSuchOption":1}})");
  CHECK(contains(folder.refusal("restore --drop"), "noSuchOption"));
  CHECK(folder.contents() == "{\"_id\":2}\n");
}

TEST_CASE("a document whose length looks like the start of gzip is read as it is") {
  const Workspace folder;
  const size_t overhead = bson::document({{"_id", ""}}).view().size();
  folder.write("c.bson",
               bson::document({{"_id", std::string(0x8B1F - overhead, 'x')}}).view().bytes());
  folder.must("restore c.bson -d test");
  CHECK(folder.contents().size() > 0x8B00);
}

TEST_CASE("an index that cannot be built is named, and the others are built") {
  const Workspace folder;
  folder.must("import -c c", R"({"_id":1})");
  folder.must("dump");
  folder.write(
      "dump/test/c.metadata.json",
      R"({"indexes":[{"key":{"at":"2dsphere"},"name":"places"},{"key":{"a":1},"name":"plain"}]})");
  CHECK(contains(folder.refusal("restore --drop"), "test.c lacks the index \"places\""));
  CHECK(contains(bson::to_json(folder.command(R"({"listIndexes":"c"})")), "plain"));
}

TEST_CASE("copy moves a database to a server and back") {
  const Workspace folder;
  const ServerProcess server;
  furnish(folder);
  CHECK(contains(folder.run("copy store.sheaf " + server.address()).errors,
                 "copied and verified test.c (6 documents)"));
  folder.must(fmt::format("copy {}/test back.sheaf", server.address()));
  CHECK(portrait(folder, "back.sheaf") == portrait(folder, "store.sheaf"));

  CHECK(contains(folder.refusal("copy store.sheaf back.sheaf"), "--drop"));
  folder.must("copy store.sheaf back.sheaf --drop -d test -c c --toDb renamed");
  CHECK(folder.contents("back.sheaf -d renamed -c c") == folder.contents());
  folder.must(fmt::format("copy store.sheaf {}/staging -d test -c c", server.address()));
  CHECK(folder.contents(server.address() + " -d staging -c c") == folder.contents());
  CHECK(contains(folder.refusal("copy store.sheaf ./store.sheaf --drop"), "the same"));
  CHECK(contains(folder.refusal("copy store.sheaf new.sheaf --shardKey {_id:1}"), "mongos"));
}

}  // namespace
}  // namespace sheaf::test
