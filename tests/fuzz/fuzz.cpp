// Every fuzzing target in one libFuzzer program; `scripts/fuzz` builds and runs it.
// A target may refuse its input with an Error. Anything else that goes wrong is a find.

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/table.h"
#include "bson/json.h"
#include "bson/key.h"
#include "bson/validate.h"
#include "commands/connection.h"
#include "expr/regex.h"
#include "index/text/analyzer.h"
#include "index/text_terms.h"
#include "support/temporary_directory.h"
#include "wire/message.h"

namespace sheaf {
namespace {

using bson::Value;
using bson::View;

void check_canonical_text(View document) {
  const std::string text = bson::to_json(document, bson::JsonStyle::kCanonical);
  bson::to_json(document);
  bson::to_display(document);
  invariant(bson::is_valid_utf8(text), "JSON is UTF-8");
}

void fuzz_bson(std::string_view input) {
  const View document = bson::validate(input);
  invariant(bson::compare(document, document) == 0, "a document equals itself");
  check_canonical_text(document);
  bson::Builder copy;
  for (const bson::Field field : document) {
    copy.append(field);
  }
  invariant(copy.view().bytes() == input, "fields copy to the same bytes");
}

void fuzz_json(std::string_view input) {
  const bson::Document document = bson::from_json(input);
  invariant(bson::is_valid(document.view().bytes(), limits::kCommandDepth),
            "JSON gives valid BSON");
  check_canonical_text(document);
}

void fuzz_wire(std::string_view input) {
  if (input.size() >= wire::kHeaderBytes) {
    std::string bytes(input);
    store(bytes.data(), static_cast<uint32_t>(bytes.size()));
    wire::message_length(bytes.data());
    wire::Message().parse(bytes);
  }
}

void fuzz_key(std::string_view input) {
  Arena arena;
  Value previous = Value::null();
  for (const auto& [name, value] : bson::validate(input)) {
    const std::string key = bson::key_of(value);
    invariant((bson::key_of(previous) <=> key) == bson::compare(previous, value),
              "keys order as values do");
    for (const auto direction : {bson::Direction::kAscending, bson::Direction::kDescending}) {
      std::string directed;
      bson::append_key(directed, value, nullptr, direction);
      invariant(bson::key_length(directed + "more", direction) == key.size(), "a key ends");
      if (const std::optional<bson::KeyHint> hint = bson::key_hint(value)) {
        invariant(bson::decode_key(directed, *hint, direction, arena).is_identical_to(value),
                  "a key gives its value back");
      }
    }
    previous = value;
  }
}

void fuzz_tokenizer(std::string_view input) {
  namespace text = index::text;
  if (!bson::is_valid_utf8(input)) {
    return;
  }
  const text::Language& language = text::languages()[input.size() % text::languages().size()];
  std::vector<std::string_view> words;
  text::split_words(input, language, words);
  for (const std::string_view word : words) {
    invariant(!word.empty() && bson::is_valid_utf8(word), "a word is whole characters");
  }
  text::trim_term_cache();
  text::replace_by_terms(words, language);
  for (const std::string_view term : words) {
    invariant(!term.contains('\0'), "a term has no null byte");
  }
  text::fold(input, language, {.letter_case = true});
}

/// The input is a pattern, its options and a text, on three lines.
void fuzz_regex(std::string_view input) {
  if (!bson::is_valid_utf8(input) || input.contains('\0')) {
    return;
  }
  const auto take_line = [&] {
    const std::string_view line = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(line.size() + 1, input.size()));
    return line;
  };
  Arena arena;
  const bson::Document query =
      bson::document({{"a", Value::regex({take_line(), take_line()}, arena)}});
  const bson::Document document = bson::document({{"a", input}});
  const expr::FilterPointer filter = expr::parse_filter(query, {.arena = &arena});
  expr::Context context{.arena = &arena};
  const bool matches = filter->matches(document, context);
  for (const auto kind : {index::TermKind::kGram, index::TermKind::kWord}) {
    const index::KeyField field{expr::Path("a")};
    index::Keys keys;
    std::vector<std::string> terms;
    index::for_each_term(kind, field, document, keys,
                         [&](std::string_view term) { terms.emplace_back(term); });
    const auto has = [&](const std::string& term) { return std::ranges::contains(terms, term); };
    const bool covered =
        index::required_terms(kind, field, {.conjuncts = {&filter, 1}}).terms.holds(has);
    invariant(covered || !matches, "a match has the required terms");
  }
}

/// A small store with an index of each kind on `test.c`.
class Sandbox {
 public:
  Sandbox() {
    run(bson::from_json(R"({"insert": "c", "documents": [
        {"_id": 1, "a": 1, "b": "one two three", "c": {"d": [1, {"e": 2}]}},
        {"_id": 2, "a": [2.5, null, "x"], "b": "Two", "c": []},
        {"_id": 3, "a": {"$date": "2020-01-01T00:00:00Z"}, "c": [{"d": 1}, {"d": [[3]]}]},
        {"_id": 4, "a": {"$numberDecimal": "1E+10"}, "b": "", "c": null}]})"));
    run(bson::from_json(R"({"createIndexes": "c", "indexes": [
        {"key": {"a": 1, "b": -1}, "name": "ab"}, {"key": {"c.$**": 1}, "name": "wild"},
        {"key": {"c.d": 1}, "name": "cd", "sparse": true}, {"key": {"b": "hashed"}, "name": "hash"},
        {"key": {"b": "text"}, "name": "text"}, {"key": {"b": "ngram"}, "name": "gram"},
        {"key": {"a": "minmax"}, "name": "range", "granularity": 1}]})"));
  }

  bson::Document run(View command) {
    constexpr int kMilliseconds = 300;
    bson::Builder limited;
    for (const bson::Field field : command) {
      limited.append(field.name, field.name != "maxTimeMS" ? field.value : Value());
    }
    limited.append("maxTimeMS", command.contains("getMore") ? Value() : kMilliseconds);
    const View reply = connection_.run({"test", limited.view()});
    invariant(bson::is_valid(reply.bytes(), 2 * limits::kCommandDepth), "a reply is valid BSON");
    const std::string text = bson::to_json(reply);
    if (reply["code"].is_identical_to(1) || reply["code"].is_identical_to(329)) {
      fail(Code::kInternalError, "{}", text);
    }
    return bson::Document(reply);
  }

 private:
  test::TemporaryDirectory directory_;
  commands::Engine engine_{
      {.path = directory_ / "store.sheaf", .ephemeral = true, .memory_budget = 1 << 20}};
  commands::Connection connection_{engine_};
};

/// Starts afresh now and then, so that what earlier inputs have dropped comes back.
Sandbox& sandbox() {
  constexpr uint64_t kUses = 100;
  static std::optional<Sandbox> current;
  static uint64_t uses = 0;
  return uses++ % kUses == 0 ? current.emplace() : *current;
}

void fuzz_command(std::string_view input) {
  const bson::Document command = bson::from_json(input);
  Sandbox& store = sandbox();
  store.run(command);
  const bson::Document report = store.run(bson::document({{"validate", "c"}}));
  invariant(!report["valid"].is_identical_to(false), "a command leaves the indexes true");
}

/// The input has a `filter`, a `pipeline`, or both.
void fuzz_query(std::string_view input) {
  const bson::Document query = bson::from_json(input);
  Sandbox& store = sandbox();
  const auto count = [&](Value hint) {
    return store.run(bson::document({{"count", "c"}, {"query", query["filter"]}, {"hint", hint}}));
  };
  const bson::Document planned = count({});
  const bson::Document scanned = count(bson::document({{"$natural", 1}}));
  const std::string text = bson::to_json(query);
  const bool is_random = text.contains("$rand") || text.contains("$sample");
  invariant(is_random || planned["n"].is_missing() || scanned["n"].is_missing() ||
                planned["n"].is_identical_to(scanned["n"]),
            "an index gives the scan's answer");
  store.run(
      bson::document({{"aggregate", "c"}, {"pipeline", query["pipeline"]}, {"cursor", View()}}));
}

std::string as_text(const std::string& seed) {
  return seed;
}

std::string as_bson(const std::string& seed) {
  return std::string(bson::from_json(seed).view().bytes());
}

std::string as_message(const std::string& seed) {
  std::string bytes(wire::kHeaderBytes + 5, '\0');
  store(bytes.data() + 12, wire::Opcode::kMessage);
  return bytes + as_bson(R"({"$db": "test", )" + seed.substr(1));
}

std::string as_regex_case(const std::string& seed) {
  const bson::Document parts = bson::from_json(seed);
  return fmt::format("{}\ni\n{}", parts["pattern"].as_string(), parts["text"].as_string());
}

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
  /// A file of JSON lines, from the root of the repository, and how a line becomes an input.
  const char* seeds;
  std::string (*encode)(const std::string& seed);
};

constexpr const char* kEveryType = "tests/durability/format-1-types.json";
constexpr Target kTargets[] = {
    {"bson", fuzz_bson, kEveryType, as_bson},
    {"json", fuzz_json, kEveryType, as_text},
    {"key", fuzz_key, kEveryType, as_bson},
    {"wire", fuzz_wire, "tests/fuzz/commands.json", as_message},
    {"command", fuzz_command, "tests/fuzz/commands.json", as_text},
    {"query", fuzz_query, "tests/fuzz/queries.json", as_text},
    {"regex", fuzz_regex, "tests/fuzz/texts.json", as_regex_case},
    {"tokenizer", fuzz_tokenizer, "tests/fuzz/texts.json", as_text},
};

const Target* target = nullptr;

}  // namespace
}  // namespace sheaf

/// The last argument is a folder for the corpus, or one input in such a folder. The folder's name
/// selects the target.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
  const std::filesystem::path given = (*words)[*count - 1];
  const bool is_corpus = std::filesystem::is_directory(given);
  sheaf::target = sheaf::find_by_name(
      sheaf::kTargets, (is_corpus ? given : given.parent_path()).filename().string());
  sheaf::invariant(sheaf::target != nullptr, "the folder is named after a target");
  std::ifstream seeds(sheaf::target->seeds);
  int number = 0;
  for (std::string line; is_corpus && std::getline(seeds, line);) {
    std::ofstream(given / fmt::format("seed-{}", ++number)) << sheaf::target->encode(line);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  try {
    sheaf::target->run({reinterpret_cast<const char*>(bytes), size});
  } catch (const sheaf::Error& error) {
    if (error.code() == sheaf::Code::kInternalError) {
      fmt::print(stderr, "{}\n", error.what());
      std::abort();
    }
  }
  return 0;
}
