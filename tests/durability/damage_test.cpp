// Flipped bits and truncations, as the real program meets them.

#include <filesystem>
#include <set>
#include <sstream>

#include "durability/workload.h"
#include "support/catch.h"
#include "support/process.h"
#include "support/random.h"
#include "support/temporary_directory.h"

namespace sheaf::test {
namespace {

using Lines = std::set<std::string>;

constexpr size_t kPageBytes = 4096;

class DamageTest {
 public:
  DamageTest() {
    std::optional<OpenStore> store(std::in_place, path_, false);
    for (const Step& step : mixed_workload(3)) {
      step(*store);
    }
    store.reset();
    state_ = fingerprint(path_);
    healthy = read_file(path_);
    documents_ = exported("store.sheaf");
    REQUIRE(documents_.size() > 100);
  }

  /// Says whether `check` has found damage.
  bool examine(std::string_view damaged) {
    write_store(path_, damaged);
    const Outcome check = run({"check"});
    if (check.status == 0) {
      REQUIRE(fingerprint(path_) == state_);
    } else {
      REQUIRE_THAT(check.errors, !Catch::Matchers::StartsWith("sheaf: stopped by"));
      salvage();
    }
    REQUIRE(std::ranges::includes(documents_, exported("store.sheaf")));
    REQUIRE(
        std::ranges::includes(documents_, exported("store.sheaf", R"({"name": {"$gt": "c"}})")));
    const Outcome write = run({"import", "-d", "test", "-c", "main", "--mode", "upsert"},
                              R"({"_id": 7, "name": "seven"} {"name": "new", "tags": [1]})");
    REQUIRE((write.status == 0 || check.status != 0));
    return check.status != 0;
  }

  std::string healthy;
  /// How many documents each salvage has failed to bring back to their collection.
  std::vector<size_t> losses;

 private:
  /// Whatever the damage, the program ends by itself, and a failure names its cause.
  Outcome run(std::vector<std::string> arguments, std::string input = {}) const {
    CAPTURE(arguments);
    Outcome outcome = run_sheaf(directory_.path(), std::move(arguments), std::move(input));
    CAPTURE(outcome.status, outcome.errors);
    constexpr std::string_view kCauses[] = {"damaged", "truncated", "not a Sheaf store",
                                            "sheaf check", "newer format"};
    const auto is_named = [&](std::string_view cause) { return outcome.errors.contains(cause); };
    REQUIRE(
        (outcome.status == 0 || (outcome.status == 1 && std::ranges::any_of(kCauses, is_named))));
    return outcome;
  }

  Lines exported(const std::string& store, const std::string& filter = "{}") const {
    std::istringstream output(
        run({"export", "-d", "test", "-c", "main", "-q", filter, "--store", store}).output);
    Lines lines;
    for (std::string line; std::getline(output, line) && !output.eof();) {
      lines.insert(line);
    }
    return lines;
  }

  void salvage() {
    const std::string saved = directory_ / "saved.sheaf";
    std::filesystem::remove(saved);
    const Outcome outcome = run_sheaf(directory_.path(), {"check", "--salvage", saved});
    CAPTURE(outcome.output, outcome.errors);
    REQUIRE(outcome.errors.empty());
    REQUIRE(is_clean(saved));
    const bool has_collection = outcome.output.contains("test.main:");
    const Lines documents = has_collection ? exported(saved) : Lines();
    REQUIRE(std::ranges::includes(documents_, documents));
    REQUIRE((outcome.status == 1 || documents == documents_));
    losses.push_back(documents_.size() - documents.size());
  }

  TemporaryDirectory directory_;
  std::string path_ = directory_ / "store.sheaf";
  size_t state_ = 0;
  Lines documents_;
};

TEST_CASE("a flipped bit never crashes, hangs or passes for good") {
  DamageTest test;
  Random random(1);
  uint64_t found = 0;
  const uint64_t flips = rounds("SHEAF_BIT_FLIPS", 30);
  for (uint64_t flip = 0; flip < flips; ++flip) {
    // Half of the flips hit the first bytes of a page, where they do the most harm.
    size_t position = random.below(test.healthy.size());
    if (random.one_in(2)) {
      position = position / kPageBytes * kPageBytes + random.below(24);
    } else if (random.one_in(20)) {
      position = random.below(2) * kPageBytes + random.below(152);
    }
    const uint64_t bit = random.below(8);
    CAPTURE(flip, position, bit);
    std::string damaged = test.healthy;
    damaged[position] = static_cast<char>(damaged[position] ^ 1 << bit);
    found += test.examine(damaged);
  }
  REQUIRE(found > flips / 10);
  std::ranges::sort(test.losses);
  CHECK(test.losses[test.losses.size() * 3 / 4] <= 1);
}

TEST_CASE("a collection whose name is damaged does not pass for absent") {
  DamageTest test;
  std::string damaged = test.healthy;
  for (size_t at = 0; (at = damaged.find("collection/test.main", at)) != std::string::npos;) {
    damaged[at] = 'C';
  }
  CHECK(test.examine(damaged));
}

TEST_CASE("a truncated file never crashes, hangs or passes for good") {
  DamageTest test;
  Random random(2);
  for (uint64_t cut = 0; cut < rounds("SHEAF_TRUNCATIONS", 8); ++cut) {
    size_t size = 1 + random.below(test.healthy.size() - 1);
    size = random.one_in(2) ? size : size / kPageBytes * kPageBytes + 1;
    CAPTURE(cut, size);
    test.examine(std::string_view(test.healthy).substr(0, size));
  }
  CHECK(!test.losses.empty());
}

}  // namespace
}  // namespace sheaf::test
