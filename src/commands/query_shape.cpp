#include "commands/query_shape.h"

#include <algorithm>

#include "base/table.h"

namespace sheaf::commands {
namespace {

using bson::Builder;
using bson::Value;

/// What a string or a number means where it stands.
enum class Syntax { kFilter, kExpression, kProjection, kNames };

struct Keyword {
  std::string_view name;
  Syntax syntax;
};

/// The fields of commands that belong to a shape.
constexpr Keyword kCommandParts[] = {
    {"filter", Syntax::kFilter},   {"query", Syntax::kFilter},
    {"q", Syntax::kFilter},        {"pipeline", Syntax::kExpression},
    {"sort", Syntax::kNames},      {"projection", Syntax::kProjection},
    {"key", Syntax::kNames},       {"hint", Syntax::kNames},
    {"collation", Syntax::kNames}, {"limit", Syntax::kFilter},
    {"skip", Syntax::kFilter},
};

/// The operators below which the syntax is another.
constexpr Keyword kOperators[] = {
    {"$match", Syntax::kFilter}, {"$literal", Syntax::kFilter}, {"$expr", Syntax::kExpression},
    {"$sort", Syntax::kNames},   {"$count", Syntax::kNames},    {"$project", Syntax::kProjection},
    {"$unset", Syntax::kNames},  {"$out", Syntax::kNames},      {"$meta", Syntax::kNames},
};

constexpr std::string_view kJoinNames[] = {"from", "localField", "foreignField", "as"};

std::string_view placeholder(Value literal) {
  using bson::Rank;
  static constexpr std::pair<Rank, std::string_view> kPlaceholders[] = {
      {Rank::kNumber, "?number"}, {Rank::kString, "?string"}, {Rank::kObjectId, "?objectId"},
      {Rank::kDate, "?date"},     {Rank::kArray, "?array"},   {Rank::kBool, "?bool"},
      {Rank::kNull, "?null"},     {Rank::kRegex, "?regex"},   {Rank::kBinary, "?binData"},
  };
  const auto* found =
      std::ranges::find(kPlaceholders, literal.rank(), &std::pair<Rank, std::string_view>::first);
  return found != std::end(kPlaceholders) ? found->second : "?";
}

/// It needs another kind of index than other regular expressions do.
bool is_anchored_regex(bson::Field field) {
  if (field.value.is(bson::Type::kRegex)) {
    return field.value.as_regex().pattern.starts_with('^') &&
           !field.value.as_regex().options.contains('i');
  }
  return field.name == "$regex" && field.value.is_string() &&
         field.value.as_string().starts_with('^');
}

bool is_structure(Value value, Syntax syntax) {
  return syntax == Syntax::kNames ||
         (syntax != Syntax::kFilter && value.is_string() && value.as_string().starts_with('$')) ||
         (syntax == Syntax::kProjection &&
          (value.is_identical_to(0) || value.is_identical_to(1) || value.is_bool()));
}

/// A list of literals has one shape whatever its length.
bool is_literal_list(bson::Field array, Syntax syntax) {
  const bool holds_filters = array.name == "$and" || array.name == "$or" || array.name == "$nor";
  if (syntax == Syntax::kFilter) {
    return !holds_filters;
  }
  return std::ranges::none_of(array.value.as_view(), [&](bson::Field item) {
    return item.value.is_document() || is_structure(item.value, syntax);
  });
}

void append_masked(bson::Field field, Syntax syntax, Builder& shape) {
  const auto& [name, value] = field;
  if (name.starts_with('$')) {
    const Keyword* keyword = find_by_name(kOperators, name);
    syntax = keyword != nullptr          ? keyword->syntax
             : syntax == Syntax::kFilter ? syntax
                                         : Syntax::kExpression;
  }
  if (is_structure(value, syntax)) {
    shape.append(field);
    return;
  }
  if (!value.is_document() && (!value.is_array() || is_literal_list(field, syntax))) {
    shape.append(name, is_anchored_regex(field) ? "?prefix" : placeholder(value));
    return;
  }
  value.is_array() ? shape.open_array(name) : shape.open_document(name);
  for (const bson::Field inner : value.as_view()) {
    const bool is_name = name == "$lookup" && std::ranges::contains(kJoinNames, inner.name);
    append_masked(inner, is_name ? Syntax::kNames : syntax, shape);
  }
  shape.close();
}

}  // namespace

bson::View selecting_part(const Request& request) {
  const std::string_view command = request.body.front().name;
  if (command != "update" && command != "delete") {
    return request.body;
  }
  if (!request.sequences.empty() && !request.sequences.front().documents.empty()) {
    return request.sequences.front().documents.front();
  }
  const Value statements = request.body[command == "update" ? "updates" : "deletes"];
  const Value first = statements.is_array() ? statements.as_view().front().value : Value();
  return first.is_document() ? first.as_view() : bson::View();
}

void append_shape(const Request& request, Builder& shape) {
  const auto& [command, collection] = request.body.front();
  shape.append("db", request.database)
      .append(command, collection.is_string() ? collection : Value(1));
  for (const bson::Field field : selecting_part(request)) {
    if (const Keyword* part = find_by_name(kCommandParts, field.name)) {
      append_masked(field, part->syntax, shape);
    }
  }
}

}  // namespace sheaf::commands
