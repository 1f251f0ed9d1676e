// Writes invented documents as JSON. The same arguments give the same bytes on every machine.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "base/error.h"
#include "base/function_ref.h"
#include "base/table.h"
#include "bson/builder.h"
#include "bson/json.h"
#include "vocabulary.h"

namespace sheaf::bench {
namespace {

using bson::Builder;
using bson::Value;
using Words = std::vector<std::string_view>;

constexpr std::string_view kUsage =
    "usage: sheaf-generate films|events|logs COUNT [--array] [--seed N]";
constexpr int64_t kStartOf2024 = 1'704'067'200'000;

struct Weighted {
  std::string_view name;
  uint32_t weight;
};

// The shares of years, cast sizes and genres are those of Wikipedia's lists of American films.
constexpr uint32_t kFilmsByDecade[] = {350,  1443, 3584, 4104, 4023, 3252,
                                       1414, 1387, 1986, 2686, 2523, 2043};
constexpr uint32_t kFilmsByCastSize[] = {924, 1726, 12390, 8417, 2115, 1055, 777,
                                         494, 271,  232,   112,  88,   60,   40};
constexpr uint32_t kFilmsByGenreCount[] = {901, 23223, 4320, 284, 48, 13, 5};
constexpr Weighted kGenres[] = {
    {"Drama", 8744},
    {"Comedy", 7363},
    {"Western", 3013},
    {"Crime", 1499},
    {"Horror", 1166},
    {"Musical", 1166},
    {"Romance", 1147},
    {"Action", 1109},
    {"Adventure", 999},
    {"Thriller", 865},
    {"Science Fiction", 780},
    {"Animated", 757},
    {"Mystery", 629},
    {"War", 556},
    {"Documentary", 529},
    {"Biography", 439},
    {"Noir", 403},
    {"Family", 381},
    {"Short", 355},
    {"Fantasy", 327},
    {"Sports", 139},
    {"Suspense", 111},
    {"Historical", 106},
    {"Superhero", 83},
    {"Spy", 71},
    {"Satire", 58},
    {"Disaster", 32},
    {"Teen", 21},
    {"Martial Arts", 21},
    {"Political", 14},
    {"Dance", 14},
    {"Silent", 7},
};

/// N is a noun, A an adjective, V a verb, F a first name and S a surname, each after a `%`.
constexpr Weighted kTitles[] = {
    {"The %A %N", 20},
    {"%A %N", 14},
    {"The %N of the %N", 8},
    {"%N of the %A %N", 8},
    {"%V %F", 4},
    {"%V the %N", 5},
    {"The %N and the %N", 6},
    {"%F's %N", 6},
    {"The %N from %S", 6},
    {"%S %N", 6},
    {"No %N for the %N", 3},
    {"My %A %N", 3},
    {"%F and the %A %N", 4},
    {"Return to %S", 1},
    {"The %N", 2},
    {"%N in the %N", 4},
};
constexpr Weighted kLogMessages[] = {
    {"served the page %A-%N to %F", 60},
    {"cache miss for the key %N/%S", 20},
    {"user %F %S signed in", 12},
    {"retrying the job %V-%N after a timeout", 7},
    {"connection to the replica %S was refused", 1},
};
constexpr Weighted kStatuses[] = {
    {"ok", 9400}, {"redirect", 400}, {"missing", 170}, {"denied", 29}, {"failed", 1}};
constexpr Weighted kEventTypes[] = {{"view", 600}, {"click", 250},   {"search", 90},
                                    {"cart", 45},  {"purchase", 14}, {"refund", 1}};
constexpr Weighted kCountries[] = {{"US", 40}, {"IN", 15}, {"DE", 10}, {"BR", 10}, {"JP", 8},
                                   {"GB", 8},  {"FR", 6},  {"NZ", 2},  {"IS", 1}};
constexpr Weighted kSystems[] = {
    {"Android", 42}, {"Windows", 27}, {"iOS", 20}, {"macOS", 8}, {"Linux", 3}};

Words split_vocabulary(std::string_view text) {
  Words words;
  while (!text.empty()) {
    words.push_back(text.substr(0, text.find(' ')));
    text.remove_prefix(std::min(text.size(), words.back().size() + 1));
  }
  return words;
}

/// SplitMix64. The standard library's distributions differ between implementations.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t bits = state_ += 0x9E37'79B9'7F4A'7C15;
    bits = (bits ^ bits >> 30) * 0xBF58'476D'1CE4'E5B9;
    bits = (bits ^ bits >> 27) * 0x94D0'49BB'1331'11EB;
    return bits ^ bits >> 31;
  }

  int64_t below(uint64_t limit) { return static_cast<int64_t>(next() % limit); }
  /// Favours small numbers.
  int64_t skewed_below(uint64_t limit) { return below(below(limit) + 1); }

  template <typename Rows, typename Weight = std::identity>
  size_t weighted(const Rows& rows, Weight weight = {}) {
    uint64_t total = 0;
    for (const auto& row : rows) {
      total += std::invoke(weight, row);
    }
    size_t index = 0;
    for (int64_t left = below(total); (left -= std::invoke(weight, rows[index])) >= 0;) {
      ++index;
    }
    return index;
  }

  std::string_view pick(std::span<const Weighted> rows) {
    return rows[weighted(rows, &Weighted::weight)].name;
  }

 private:
  uint64_t state_;
};

class Generator {
 public:
  Generator(uint64_t count, uint64_t seed) : count_(count), random_(seed) {}

  void film(uint64_t ordinal, Builder& film) {
    film.append("title", fill(random_.pick(kTitles))).append("year", year_of(ordinal));
    film.open_array("cast");
    push_distinct(film, random_.weighted(kFilmsByCastSize), [&] { return actor_near(ordinal); });
    film.close().open_array("genres");
    push_distinct(film, random_.weighted(kFilmsByGenreCount),
                  [&] { return std::string(random_.pick(kGenres)); });
    film.close();
  }

  void log(uint64_t ordinal, Builder& log) {
    log.append("at", time_of(ordinal)).append("status", random_.pick(kStatuses));
    log.append("trace", token())
        .append("service", fmt::format("service-{}", random_.skewed_below(20)));
    log.append("millis", number(2000)).append("message", fill(random_.pick(kLogMessages)));
  }

  void event(uint64_t ordinal, Builder& event) {
    const int64_t user = random_.skewed_below(count_ / 10 + 1);
    event.append("at", time_of(ordinal))
        .append("type", random_.pick(kEventTypes))
        .append("session", token());
    event.open_document("user").append("id", Value::integer(user)).append("name", person(user));
    event.append("premium", user % 7 == 0).open_document("address");
    event.append("country", random_.pick(kCountries)).append("city", fill("%S"));
    event.append("street", fill("%A %N Street")).close().close();
    event.open_document("device")
        .append("system", random_.pick(kSystems))
        .append("version", number(18));
    event.open_document("screen").append("width", Value::integer(320 * (1 + random_.below(8))));
    event.append("touch", random_.below(2) == 0).close().close();
    event.open_document("page")
        .append("path", fill("/shop/%N/%A-%N"))
        .append("title", fill(random_.pick(kTitles)));
    event.append("referrer", random_.below(3) == 0 ? Value::null() : Value(fill("/search/%N")))
        .close();
    event.open_array("tags");
    push_distinct(event, random_.below(8), [&] { return fill("%A"); });
    event.close().open_array("items");
    for (int64_t items = 1 + random_.below(9); items > 0; --items) {
      event.push_document().append("sku", fmt::format("sku-{:05}", random_.skewed_below(50'000)));
      event.append("name", fill("%A %N"))
          .append("quantity", Value::integer(1 + random_.skewed_below(5)));
      event.append("price", amount()).open_document("seller").append("name", fill("%S & %S"));
      event.append("rating", number(6)).close().close();
    }
    event.close().open_document("metrics");
    for (int metric = 0; metric < 40; ++metric) {
      event.append(fmt::format("metric{:02}", metric),
                   metric % 2 == 0 ? number(100'000) : amount());
    }
    event.close().append("note",
                         fill("%F was %V the %A %N near the %N of %S, with %F and the %A %N"));
    event.append("total", amount());
  }

 private:
  Value number(uint64_t limit) { return Value::integer(random_.skewed_below(limit)); }
  Value amount() { return static_cast<double>(random_.skewed_below(50'000)) / 100; }
  std::string token() { return fmt::format("{:016x}", random_.next()); }

  Value time_of(uint64_t ordinal) {
    constexpr int64_t kMillisecondsApart = 250;
    return Value::date(kStartOf2024 + static_cast<int64_t>(ordinal) * kMillisecondsApart +
                       random_.below(kMillisecondsApart));
  }

  /// Films come in the order of their years, from 1900 to 2018.
  int32_t year_of(uint64_t ordinal) const {
    uint64_t place =
        ordinal * std::reduce(std::begin(kFilmsByDecade), std::end(kFilmsByDecade)) / count_;
    size_t decade = 0;
    for (; place >= kFilmsByDecade[decade]; ++decade) {
      place -= kFilmsByDecade[decade];
    }
    const uint64_t years = decade + 1 == std::size(kFilmsByDecade) ? 9 : 10;
    return static_cast<int32_t>(1900 + decade * 10 + place * years / kFilmsByDecade[decade]);
  }

  /// An actor works for one or two of twelve eras, in which a few stars get much of the work.
  std::string actor_near(uint64_t ordinal) {
    constexpr uint64_t kEras = 12;
    const uint64_t era = ordinal * kEras / count_ + random_.below(2);
    const uint64_t actors = count_ / 16 + 20;
    const uint64_t rank =
        random_.skewed_below(random_.below(2) == 0 ? actors : random_.below(actors) + 20);
    return person(era * (actors + 20) + rank);
  }

  std::string person(uint64_t number) const {
    Random traits(number);
    std::string name(first_names_[traits.below(first_names_.size())]);
    if (traits.below(4) == 0) {
      name.append(fmt::format(" {:c}.", static_cast<char>('A' + traits.below(26))));
    }
    append_surname(name.append(" "), traits);
    return name;
  }

  void append_surname(std::string& text, Random& random) const {
    text.append(surname_starts_[random.below(surname_starts_.size())]);
    text.append(surname_ends_[random.below(surname_ends_.size())]);
  }

  std::string fill(std::string_view pattern) {
    std::string text;
    for (size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] != '%') {
        text.push_back(pattern[at]);
      } else if (const char kind = pattern[++at]; kind == 'S') {
        append_surname(text, random_);
      } else {
        const Words& words = kind == 'N'   ? nouns_
                             : kind == 'A' ? adjectives_
                             : kind == 'V' ? verbs_
                                           : first_names_;
        text.append(words[random_.skewed_below(words.size())]);
      }
    }
    return text;
  }

  static void push_distinct(Builder& array, size_t count, FunctionRef<std::string()> draw) {
    std::vector<std::string> drawn;
    while (drawn.size() < count) {
      if (std::string text = draw(); !std::ranges::contains(drawn, text)) {
        array.push(drawn.emplace_back(std::move(text)));
      }
    }
  }

  uint64_t count_;
  Random random_;
  Words nouns_ = split_vocabulary(kNouns);
  Words adjectives_ = split_vocabulary(kAdjectives);
  Words verbs_ = split_vocabulary(kVerbs);
  Words first_names_ = split_vocabulary(kFirstNames);
  Words surname_starts_ = split_vocabulary(kSurnameStarts);
  Words surname_ends_ = split_vocabulary(kSurnameEnds);
};

struct Shape {
  std::string_view name;
  void (Generator::*write)(uint64_t ordinal, Builder& document);
};

constexpr Shape kShapes[] = {
    {"films", &Generator::film}, {"events", &Generator::event}, {"logs", &Generator::log}};

uint64_t whole_number(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) {
    fail(Code::kBadValue, "'{}' is not a whole number\n{}", text, kUsage);
  }
  return number;
}

void write_out(std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail_with_errno("write to", "standard output");
  }
  text.clear();
}

void generate(const Words& arguments) {
  const Shape* shape = arguments.size() < 2 ? nullptr : find_by_name(kShapes, arguments[0]);
  bool as_array = false;
  uint64_t seed = 1;
  for (size_t index = 2; index < arguments.size(); ++index) {
    if (arguments[index] == "--array") {
      as_array = true;
    } else if (arguments[index] == "--seed" && ++index < arguments.size()) {
      seed = whole_number(arguments[index]);
    } else {
      shape = nullptr;
    }
  }
  if (shape == nullptr) {
    fail(Code::kBadValue, "{}", kUsage);
  }

  const uint64_t count = whole_number(arguments[1]);
  Generator generator(count, seed);
  Builder document;
  std::string text = as_array ? "[\n" : "";
  for (uint64_t ordinal = 0; ordinal < count; ++ordinal) {
    document.clear();
    (generator.*shape->write)(ordinal, document);
    bson::append_json(text, document.view());
    text.append(as_array && ordinal + 1 < count ? ",\n" : "\n");
    if (text.size() > limits::kMebibyte) {
      write_out(text);
    }
  }
  write_out(text.append(as_array ? "]\n" : ""));
}

}  // namespace
}  // namespace sheaf::bench

int main(int count, char** words) {
  try {
    sheaf::bench::generate({words + 1, words + count});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
