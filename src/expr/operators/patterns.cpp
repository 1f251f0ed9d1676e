#include <array>

#include "base/table.h"
#include "expr/operator.h"
#include "expr/regex.h"
#include "expr/text.h"

namespace sheaf::expr {
namespace {

using bson::Builder;
using bson::Type;
using bson::Value;

/// What to look for in a text: a regular expression, a string, or nothing because it was null.
class Pattern {
 public:
  /// A string as it stands, or a regular expression.
  static Pattern plain(std::string_view name, Value wanted, Value /*options*/) {
    Pattern pattern;
    if (wanted.is_string()) {
      pattern.literal_ = wanted.as_string();
      return pattern;
    }
    return compiled(name, wanted, {});
  }

  /// A regular expression, which a string may spell.
  static Pattern compiled(std::string_view name, Value wanted, Value options) {
    if (!(wanted.is_nullish() || wanted.is_string() || wanted.is(Type::kRegex)) ||
        !(options.is_nullish() || options.is_string())) {
      fail(Code{51105}, "{} looks for a string or a regular expression, with options in a string",
           name);
    }
    Pattern pattern;
    if (wanted.is_nullish()) {
      return pattern;
    }
    bson::Regex source = wanted.is_string() ? bson::Regex{wanted.as_string()} : wanted.as_regex();
    if (options.is_string()) {
      if (!source.options.empty()) {
        fail(Code{51107}, "{} has options both in 'regex' and in 'options'", name);
      }
      source.options = options.as_string();
    }
    pattern.regex_.emplace(source.pattern, source.options);
    return pattern;
  }

  bool is_null() const { return !regex_ && !literal_; }
  bool matches(std::string_view text) const { return regex_ && regex_->matches(text); }

  /// Calls `visit` with each match and the byte at which it starts, until `visit` says false.
  template <typename Visit>
  void for_each_match(std::string_view text, const Context& context, Visit visit) const {
    Regex::Captures captures;
    for (size_t from = 0; !is_null() && find(text, from, captures);) {
      context.check_interrupt();
      const std::string_view match = *captures.front();
      const size_t start = match.data() - text.data();
      if (!visit(captures, start) || start == text.size()) {
        return;
      }
      from = match.empty() ? skip_code_points(text, start, 1) : start + match.size();
    }
  }

 private:
  bool find(std::string_view text, size_t from, Regex::Captures& captures) const {
    if (regex_) {
      return regex_->find(text, from, captures);
    }
    const size_t start = text.find(*literal_, from);
    captures = {text.substr(std::min(start, text.size()), literal_->size())};
    return start != std::string_view::npos;
  }

  std::optional<Regex> regex_;
  std::optional<std::string_view> literal_;
};

/// Every operator here has the text first and the pattern second; options, if any, come third.
template <Pattern (*make)(std::string_view, Value, Value)>
std::any prepare(const Call::Site& site) {
  const bool has_options = make == Pattern::compiled && site.arguments[2];
  const auto wanted = site.arguments[1]->constant();
  const auto options = has_options ? site.arguments[2]->constant() : Value();
  return wanted && options ? make(site.name, *wanted, *options) : std::any();
}

template <Pattern (*make)(std::string_view, Value, Value),
          Value (*function)(const Call&, const Pattern&)>
Value with_pattern(const Call& call) {
  if (const auto* pattern = call.prepared<Pattern>()) {
    return function(call, *pattern);
  }
  return function(call, make(call.name(), call[1], call.size() > 2 ? call[2] : Value()));
}

Value matches(const Call& call, const Pattern& pattern) {
  return !call[0].is_nullish() && pattern.matches(call.string(0, 51104));
}

void write_match(const Regex::Captures& captures, size_t position, Builder& output) {
  output.append("match", *captures.front()).append("idx", static_cast<int32_t>(position));
  output.open_array("captures");
  for (const auto& group : std::span(captures).subspan(1)) {
    output.push(group ? Value(*group) : Value::null());
  }
  output.close();
}

template <bool finds_all>
Value find(const Call& call, const Pattern& pattern) {
  Builder found;
  if (!call[0].is_nullish()) {
    const std::string_view text = call.string(0, 51104);
    size_t counted_bytes = 0;
    size_t position = 0;
    pattern.for_each_match(text, call.context(), [&](const auto& captures, size_t start) {
      position += count_code_points(text.substr(counted_bytes, start - counted_bytes));
      counted_bytes = start;
      write_match(captures, position, found.push_document());
      found.close();
      const size_t length = captures.front()->size();
      return finds_all &&
             (length == 0 ? skip_code_points(text, start, 1) : start + length) < text.size();
    });
  }
  const Value all = call.array_from(found);
  return finds_all ? all : (all.as_view().empty() ? Value::null() : all.as_view().front().value);
}

template <bool replaces_all>
Value replace(const Call& call, const Pattern& pattern) {
  for (const Value text : {call[0], call[2]}) {
    call.require(text.is_string() || text.is_nullish(), text, "a string", 51746);
  }
  if (pattern.is_null() || call[0].is_nullish() || call[2].is_nullish()) {
    return Value::null();
  }
  const std::string_view text = call[0].as_string();
  std::string result;
  size_t copied = 0;
  pattern.for_each_match(text, call.context(), [&](const auto& captures, size_t start) {
    result.append(text.substr(copied, start - copied)).append(call[2].as_string());
    check_text_size(result.size());
    copied = start + captures.front()->size();
    return replaces_all;
  });
  return call.text(result.append(text.substr(copied)));
}

Value split(const Call& call, const Pattern& pattern) {
  const std::string_view text = call.string(0, 40085);
  call.require(!call[1].is_identical_to(""), call[1], "a separator that is not empty", 40087);
  Builder parts;
  size_t copied = 0;
  pattern.for_each_match(text, call.context(), [&](const auto& captures, size_t start) {
    parts.push(text.substr(copied, start - copied));
    for (const auto& group : std::span(captures).subspan(1)) {
      parts.push(group.value_or(""));
    }
    copied = start + captures.front()->size();
    return true;
  });
  return call.array_from(parts.push(text.substr(copied)));
}

template <Value (*function)(const Call&, const Pattern&)>
constexpr Operator regex_operator(std::string_view name) {
  return {name, Signature::named("input regex options?"), Arguments::kEvaluated,
          with_pattern<Pattern::compiled, function>, prepare<Pattern::compiled>};
}

template <Value (*function)(const Call&, const Pattern&)>
constexpr Operator search_operator(std::string_view name, Signature signature,
                                   Arguments arguments) {
  return {name, signature, arguments, with_pattern<Pattern::plain, function>,
          prepare<Pattern::plain>};
}

using enum Arguments;
constexpr Signature kReplacement = Signature::named("input find replacement");
constexpr std::array kPatternOperators{
    regex_operator<matches>("$regexMatch"),
    regex_operator<find<false>>("$regexFind"),
    regex_operator<find<true>>("$regexFindAll"),
    search_operator<replace<false>>("$replaceOne", kReplacement, kEvaluated),
    search_operator<replace<true>>("$replaceAll", kReplacement, kEvaluated),
    search_operator<split>("$split", Signature::exactly(2), kNullGivesNull),
};
static_assert(names_are_unique(kPatternOperators));

}  // namespace

std::span<const Operator> pattern_operators() {
  return kPatternOperators;
}

}  // namespace sheaf::expr
