#include <filesystem>

#include "durability/faulty_disk.h"
#include "durability/workload.h"
#include "storage/copy.h"
#include "support/catch.h"
#include "support/temporary_directory.h"

namespace sheaf::test {
namespace {

using Kind = FaultyDisk::Call::Kind;

/// One run of a workload on a new store.
struct History {
  History(const std::vector<Step>& steps, bool durable) {
    OpenStore store(path, durable);
    for (const Step& step : steps) {
      step(store);
      calls_before_reply.push_back(disk->calls().size());
      states.push_back(fingerprint(path));
    }
  }

  TemporaryDirectory directory;
  std::string path = directory / "store.sheaf";
  std::optional<FaultyDisk> disk{std::in_place, directory.path()};
  std::vector<size_t> calls_before_reply;
  /// Before the first step, and after each.
  std::vector<size_t> states{fingerprint(path)};
};

/// Whether the store comes back clean, with every step that was acknowledged before a power cut at
/// a random moment, and with all or nothing of the next.
bool survives_power_cut(const History& history, Random& random) {
  const size_t count = 1 + random.below(history.disk->calls().size());
  // A step whose last call is still under way has not been acknowledged.
  const auto acknowledged =
      static_cast<size_t>(std::ranges::lower_bound(history.calls_before_reply, count) -
                          history.calls_before_reply.begin());
  const bool is_being_created = std::ranges::none_of(
      std::span(history.disk->calls()).first(count),
      [](const auto& call) { return call.kind == Kind::kSync && call.path.ends_with(".sheaf"); });
  if (is_being_created && acknowledged == 0) {
    return true;
  }
  const TemporaryDirectory directory;
  const std::string path = directory / "store.sheaf";
  if (const auto image = history.disk->after_power_cut(history.path, count, random)) {
    write_store(path, *image);
  }
  if (code_thrown_by([&] { invariant(is_clean(path), "the store is clean"); })) {
    return false;
  }
  const size_t state = fingerprint(path);
  return state == history.states[acknowledged] || state == history.states[acknowledged + 1];
}

TEST_CASE("a power cut loses nothing that was acknowledged, and leaves nothing half done") {
  constexpr uint64_t kCutsPerHistory = 100;
  const uint64_t cuts = rounds("SHEAF_POWER_CUTS", kCutsPerHistory);
  for (uint64_t seed = 0; seed * kCutsPerHistory < cuts; ++seed) {
    const History history(mixed_workload(seed), true);
    Random random(seed);
    for (uint64_t cut = 0; cut < kCutsPerHistory; ++cut) {
      CAPTURE(seed, cut);
      REQUIRE(survives_power_cut(history, random));
    }
  }
}

TEST_CASE("the simulated power cut does destroy a store that never syncs") {
  const History history(mixed_workload(0), false);
  Random random(0);
  int losses = 0;
  for (int cut = 0; cut < 20; ++cut) {
    losses += !survives_power_cut(history, random);
  }
  CHECK(losses > 10);
}

TEST_CASE("a failed write or sync is reported, changes nothing, and can be tried again") {
  const std::vector<Step> steps = mixed_workload(1);
  History history(steps, true);
  history.disk.reset();
  Random random(1);
  for (uint64_t round = 0; round < rounds("SHEAF_DISK_FAULTS", 3); ++round) {
    const TemporaryDirectory directory;
    const std::string path = directory / "store.sheaf";
    FaultyDisk disk(directory.path());
    std::optional<OpenStore> store(std::in_place, path);
    for (size_t step = 0; step < steps.size(); ++step) {
      CAPTURE(round, step);
      const size_t calls =
          history.calls_before_reply[step] - (step > 0 ? history.calls_before_reply[step - 1] : 0);
      disk.fail_call(disk.calls().size() + random.below(calls + 1),
                     random.one_in(2) ? ENOSPC : EIO);
      const std::optional<Code> code = code_thrown_by([&] { steps[step](*store); });
      disk.fail_call(SIZE_MAX, 0);
      if (code) {
        REQUIRE((code == Code::kOutOfDiskSpace || code == Code::kFileStreamFailed));
        // LMDB gives up on a file whose header it could not write, until it is opened again.
        if (code_thrown_by([&] { fingerprint(path); })) {
          store.emplace(path);
        }
        REQUIRE(fingerprint(path) == history.states[step]);
        steps[step](*store);
      }
      REQUIRE(fingerprint(path) == history.states[step + 1]);
    }
    REQUIRE(is_clean(path));
  }
}

TEST_CASE("a backup or a compacted store gets its name only once it is synced") {
  History history(mixed_workload(2), false);
  history.disk.reset();
  const bool compacts = GENERATE(false, true);
  const std::string target = compacts ? history.path : history.directory / "copy.sheaf";
  const auto copy = [&] {
    if (compacts) {
      storage::compact(history.path);
    } else {
      storage::Store store(history.path, true);
      storage::back_up(store, target);
    }
  };
  const std::string before = read_file(target);
  FaultyDisk disk(history.directory.path());
  disk.fail_call(0, ENOSPC);
  CHECK(code_thrown_by(copy) == Code::kOutOfDiskSpace);
  CHECK((read_file(target) == before));
  CHECK(!std::filesystem::exists(target + ".sheaf-partial"));

  copy();
  REQUIRE(disk.calls().size() == 2);
  CHECK(disk.calls()[0].path.ends_with(".sheaf-partial"));
  CHECK(std::filesystem::equivalent(disk.calls()[1].path, history.directory.path()));
  CHECK(fingerprint(target) == history.states.back());
  CHECK(is_clean(target));
}

}  // namespace
}  // namespace sheaf::test
