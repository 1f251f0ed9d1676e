#include "index/regex_literals.h"

#include <unicode/utf8.h>

#include <charconv>
#include <optional>

namespace sheaf::index {
namespace {

using Literals = Requirement<std::string>;
/// Alternative texts. The empty text among them says nothing.
using Texts = std::vector<std::string>;

constexpr size_t kMostAlternatives = 16;
constexpr size_t kLargestClass = 4;
constexpr std::string_view kDigits = "0123456789";

Literals any_of(const Texts& texts) {
  Literals any = Literals::impossible();
  for (const std::string& text : texts) {
    any.allow(text.empty() ? Literals() : Literals::of(text));
  }
  return any;
}

/// What is known about every text that a piece of a pattern matches: it starts with one of `heads`,
/// satisfies `inside`, and ends with one of `tails`. Without `tails` it is one of `heads` exactly.
struct Piece {
  Texts heads{""};
  Literals inside;
  std::optional<Texts> tails;

  static Piece exactly(std::string_view text) { return {{std::string(text)}, {}, {}}; }
  /// Any text at all, the empty one too, between two copies of `mark`.
  static Piece gap(const std::string& mark = {}) { return {{mark}, {}, Texts{mark}}; }

  Texts& ends() { return tails ? *tails : heads; }

  Literals literals() && {
    inside.require(any_of(heads));
    inside.require(tails ? any_of(*tails) : Literals());
    return std::move(inside);
  }

  void append(Piece next) {
    if (ends().size() * next.heads.size() > kMostAlternatives) {
      append(gap());
    }
    if (next.heads.size() == 1) {
      for (std::string& end : ends()) {
        end += next.heads.front();
      }
    } else {
      for (const std::string& end : std::exchange(ends(), {})) {
        for (const std::string& head : next.heads) {
          ends().push_back(end + head);
        }
      }
    }
    if (next.tails) {
      inside.require(tails ? any_of(*tails) : Literals());
      inside.require(std::move(next.inside));
      tails = std::move(next.tails);
    }
  }
};

Piece either(std::vector<Piece> branches) {
  if (branches.size() == 1) {
    return std::move(branches.front());
  }
  Piece joined{{}, Literals::impossible(), Texts()};
  bool exact = true;
  for (Piece& branch : branches) {
    exact &= !branch.tails;
    joined.heads.append_range(branch.heads);
    joined.tails->append_range(branch.ends());
    joined.inside.allow(std::move(branch).literals());
  }
  if (exact && joined.heads.size() <= kMostAlternatives) {
    return {std::move(joined.heads), {}, {}};
  }
  for (Texts* texts : {&joined.heads, &*joined.tails}) {
    if (texts->size() > kMostAlternatives) {
      *texts = {""};
    }
  }
  return joined;
}

/// Reads PCRE's syntax. Each step keeps a superset of what the pattern matches.
class Parser {
 public:
  explicit Parser(bson::Regex regex)
      : rest_(regex.pattern), extended_(regex.options.contains('x')) {}

  Literals parse() {
    Piece whole = parse_alternatives();
    return understood_ && rest_.empty() ? std::move(whole).literals() : Literals();
  }

 private:
  bool take(std::string_view text) {
    const bool there = rest_.starts_with(text);
    rest_.remove_prefix(there ? text.size() : 0);
    return there;
  }

  std::string_view take_first(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_any_of(std::string_view letters, size_t most = std::string_view::npos) {
    return take_first(std::min(rest_.find_first_not_of(letters), most));
  }

  std::string_view take_through(char last) {
    const std::string_view taken = take_first(rest_.find(last));
    take_first(1);
    return taken;
  }

  std::string_view take_character() {
    size_t size = 1;
    while (size < rest_.size() && U8_IS_TRAIL(rest_[size])) {
      ++size;
    }
    return take_first(size);
  }

  Piece give_up() {
    understood_ = false;
    rest_ = {};
    return Piece::gap();
  }

  bool skip_layout() {
    static constexpr std::string_view kWideSpaces[] = {"\u0085", "\u200E", "\u200F", "\u2028",
                                                       "\u2029"};
    if (take("#")) {
      take_through('\n');
      return true;
    }
    return !take_any_of(" \t\n\v\f\r").empty() ||
           std::ranges::any_of(kWideSpaces, [&](std::string_view space) { return take(space); });
  }

  /// Passes what stands for nothing, across which a quantifier reaches back.
  void skip_ignored() {
    while (true) {
      if (take("\\E")) {
        quoting_ = false;
      } else if (!quoting_ && take("\\Q")) {
        quoting_ = true;
      } else if (!quoting_ && take("(?#")) {
        take_through(')');
      } else if (quoting_ || !extended_ || !skip_layout()) {
        return;
      }
    }
  }

  Piece parse_alternatives() {
    std::vector<Piece> branches(1);
    for (skip_ignored(); !rest_.empty() && (quoting_ || rest_.front() != ')'); skip_ignored()) {
      if (!quoting_ && take("|")) {
        branches.emplace_back();
      } else {
        branches.back().append(parse_quantifiers(parse_atom()));
      }
    }
    return either(std::move(branches));
  }

  /// Whether counts such as `{2,5}`, if they come next, start at 0. Versions of PCRE disagree about
  /// `{,5}`.
  std::optional<bool> take_counts_from_zero() {
    if (!rest_.starts_with('{') || rest_.find_first_of("0123456789, \t") != 1) {
      return std::nullopt;
    }
    take("{");
    const std::string_view least = take_any_of(kDigits);
    take(",");
    take_any_of(kDigits);
    if (least.empty() || !take("}")) {
      give_up();
    }
    return least.find_first_not_of('0') == std::string_view::npos;
  }

  Piece parse_quantifiers(Piece piece) {
    for (skip_ignored(); !quoting_; skip_ignored()) {
      if (take("?")) {
        std::vector<Piece> branches(1);
        branches.push_back(std::move(piece));
        piece = either(std::move(branches));
      } else if (const std::optional<bool> from_zero = take("*")   ? true
                                                       : take("+") ? false
                                                                   : take_counts_from_zero()) {
        piece.tails = Texts(piece.ends());
        piece = *from_zero ? Piece::gap() : std::move(piece);
      } else {
        break;
      }
      take_any_of("?+", 1);  // Lazy or possessive.
    }
    return piece;
  }

  Piece parse_atom() {
    if (quoting_) {
      return Piece::exactly(take_character());
    }
    if (!take_any_of("^$", 1).empty()) {
      return Piece::exactly({&kSpaceMark, 1});
    }
    return take("(")    ? parse_group()
           : take("[")  ? parse_class()
           : take("\\") ? parse_escape()
           : take(".")  ? Piece::gap()
                        : Piece::exactly(take_character());
  }

  Piece parse_group() {
    const bool looks_around = take("?=") || take("?!") || take("?<=") || take("?<!");
    if (!looks_around && !take_group_opening()) {
      return give_up();
    }
    Piece body = parse_alternatives();
    if (!take(")")) {
      return give_up();
    }
    return looks_around ? Piece() : std::move(body);
  }

  /// False for verbs, conditions, recursion, and options that change how the pattern is read.
  bool take_group_opening() {
    if (take("?<") || take("?P<")) {
      return !take_through('>').contains('*');
    }
    if (!take("?")) {
      return !rest_.starts_with('*');
    }
    take_any_of("imsnJU-");
    return rest_.starts_with(')') || take(":") || take(">") || take("|");
  }

  Piece parse_class() {
    bool plain = !take("^");
    std::vector<Piece> members;
    for (bool first = true; first || !take("]"); first = false) {
      if (rest_.empty() || take("\\Q") || take("\\E") || take("\\c")) {
        return give_up();
      }
      if (take("[:")) {
        take_any_of("^<>abcdefghijklmnopqrstuvwxyz");
        if (!take(":]")) {
          return give_up();
        }
        plain = false;
        continue;
      }
      const bool escaped = take("\\");
      plain &= !escaped && !rest_.starts_with('-');
      members.push_back(Piece::exactly(take_character()));
    }
    return plain && members.size() <= kLargestClass ? either(std::move(members)) : Piece::gap();
  }

  Piece parse_code_point() {
    const std::string_view digits =
        take("{") ? take_through('}') : take_any_of("0123456789abcdefABCDEF", 2);
    uint32_t point = 0;
    if (std::from_chars(digits.begin(), digits.end(), point, 16).ptr != digits.end()) {
      return give_up();
    }
    char bytes[U8_MAX_LENGTH];
    size_t size = 0;
    U8_APPEND_UNSAFE(bytes, size, point);
    return Piece::exactly({bytes, size});
  }

  Piece parse_escape() {
    constexpr std::string_view kLetters = "aefnrtAZzb";
    static constexpr char kMeanings[] = {'\a', '\x1B',     '\f',       '\n',       '\r',
                                         '\t', kSpaceMark, kSpaceMark, kSpaceMark, kWordMark};
    const std::string_view character = take_character();
    const char letter = character.empty() ? 'c' : character.front();
    if (const size_t known = kLetters.find(letter); known != std::string_view::npos) {
      return Piece::exactly({&kMeanings[known], 1});
    }
    if (std::string_view("dDwShHvVRX").contains(letter)) {
      return Piece::gap();
    }
    switch (letter) {
      case 'B':
        return {};
      case 's':
        return Piece::gap({kSpaceMark});
      case 'W':
        return Piece::gap({kWordMark});
      case 'x':
        return parse_code_point();
      case 'p':
      case 'P':
        take("{") ? take_through('}') : take_character();
        return Piece::gap();
      default:
        return std::isalnum(static_cast<uint8_t>(letter)) != 0 ? give_up()
                                                               : Piece::exactly(character);
    }
  }

  std::string_view rest_;
  bool extended_;
  bool quoting_ = false;
  bool understood_ = true;
};

}  // namespace

Requirement<std::string> required_literals(bson::Regex regex) {
  return Parser(regex).parse();
}

}  // namespace sheaf::index
