#pragma once

#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <random>
#include <string>
#include <string_view>

namespace sheaf::test {

/// Seeded choices that are the same on every machine.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  /// From 0 up to, and not including, `limit`.
  uint64_t below(uint64_t limit) { return engine_() % limit; }
  bool one_in(uint64_t chances) { return below(chances) == 0; }

  template <typename Items>
  const auto& pick(const Items& items) {
    return *std::next(std::begin(items), static_cast<ptrdiff_t>(below(std::size(items))));
  }

  std::string text(size_t size, std::string_view alphabet) {
    std::string letters(size, '\0');
    for (char& letter : letters) {
      letter = pick(alphabet);
    }
    return letters;
  }

 private:
  std::mt19937_64 engine_;
};

/// How often a seeded test repeats: `usual` times, unless the environment `variable` says more.
inline uint64_t rounds(const char* variable, uint64_t usual) {
  const char* wanted = std::getenv(variable);
  return wanted != nullptr ? std::stoull(wanted) : usual;
}

}  // namespace sheaf::test
