#include <algorithm>

#include "base/arena.h"
#include "base/sorter.h"
#include "base/worker_pool.h"
#include "support/catch.h"
#include "support/random.h"

namespace sheaf {
namespace {

using test::code_thrown_by;
using Pair = std::pair<std::string, std::string>;

/// Keys that share prefixes of every length around a digit's, and hold the extreme bytes.
std::string awkward_key(test::Random& random) {
  constexpr size_t kPrefixes[] = {0, 0, 6, 7, 8, 14, 300};
  return std::string(random.pick(kPrefixes), 'p') +
         random.text(random.below(10), std::string_view("\0\1p\xFF", 4));
}

TEST_CASE("sorting is stable however much is spilled and however many sorters share the work") {
  const size_t budget = GENERATE(200, 20'000, 50'000'000);
  const size_t shares = GENERATE(1, 3);
  const size_t count = GENERATE(0, 1, 5000);
  CAPTURE(budget, shares, count);
  test::Random random(budget + shares);
  const Interrupt interrupt;
  std::vector<Pair> expected;
  std::vector<Sorter> sorters;
  for (size_t share = 0; share < shares; ++share) {
    Sorter& sorter = sorters.emplace_back(budget, interrupt);
    for (size_t index = 0; index < count; ++index) {
      const std::string padding(random.one_in(2000) ? 70'000 : 0, '.');
      expected.emplace_back(awkward_key(random), std::to_string(expected.size()) + padding);
      sorter.add(expected.back().first, expected.back().second);
    }
    sorter.finish();
    CHECK((count <= 1 || (sorter.spilled_bytes() > 0) == (budget < 1'000'000)));
  }
  std::ranges::stable_sort(expected, {}, &Pair::first);

  std::vector<Pair> sorted;
  for (SortedMerge merge(std::move(sorters)); merge.next();) {
    sorted.emplace_back(merge.key(), merge.payload());
  }
  CHECK((sorted == expected));
}

TEST_CASE("a sort can be interrupted") {
  Interrupt interrupt;
  Sorter sorter(1'000'000, interrupt);
  for (int index = 0; index < 100; ++index) {
    sorter.add(std::to_string(index), {});
  }
  interrupt.request();
  CHECK(code_thrown_by([&] { sorter.finish(); }) == Code::kInterrupted);
  interrupt.reset();
  interrupt.expire_after(std::chrono::milliseconds(0));
  CHECK(code_thrown_by([&] { sorter.finish(); }) == Code::kMaxTimeMSExpired);
}

TEST_CASE("an arena keeps what it has handed out in place") {
  test::Random random(1);
  Arena arena;
  for (int round = 0; round < 3; ++round) {
    std::vector<std::pair<std::string, std::string_view>> copies;
    size_t total = 0;
    for (int index = 0; index < 500; ++index) {
      const std::string text = random.text(random.one_in(200) ? 300'000 : random.below(99), "abc");
      copies.emplace_back(text, arena.copy(text));
      total += text.size();
    }
    CHECK(std::ranges::all_of(copies, [](const auto& copy) { return copy.first == copy.second; }));
    CHECK(arena.size() >= total);
    arena.clear();
    CHECK(arena.size() == 0);
  }
}

TEST_CASE("parallel tasks each run once, may nest, and report the first failure") {
  std::vector<int> runs(64);
  run_in_parallel(8, [&](size_t outer) {
    run_in_parallel(8, [&](size_t inner) { ++runs[outer * 8 + inner]; });
  });
  CHECK(std::ranges::count(runs, 1) == 64);

  const auto fail_from_third = [](size_t index) {
    if (index >= 2) {
      fail(static_cast<Code>(index), "failed");
    }
  };
  CHECK(code_thrown_by([&] { run_in_parallel(9, fail_from_third); }) == Code::kBadValue);
}

}  // namespace
}  // namespace sheaf
