#include "expr/update.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/table.h"
#include "bson/json.h"
#include "expr/projection.h"
#include "expr/update/update_tree.h"

namespace sheaf::expr {
namespace {

using bson::Builder;
using bson::Value;
using bson::View;

void require_same_id(Value before, Value after) {
  if (before.is_present() && (after.is_missing() || !bson::equal(before, after))) {
    fail(Code::kImmutableField,
         "Performing an update on the path '_id' would modify the immutable field '_id'");
  }
}

/// Whether `document` holds other bytes than `output` was given from byte `start` on.
bool differs(View document, Builder& output, size_t start) {
  return document.bytes().substr(4) != output.view().bytes().substr(start);
}

/// Writes `replacement` in place of `original`, whose `_id` it keeps.
bool replace(View original, View replacement, Builder& output) {
  const Value id = replacement.contains("_id") ? replacement["_id"] : original["_id"];
  require_same_id(original["_id"], id);
  output.append("_id", id);
  for (const bson::Field& field : replacement) {
    if (field.name != "_id") {
      output.append(field);
    }
  }
  return original.bytes() != replacement.bytes();
}

void check_top_level_name(std::string_view name) {
  if (name.starts_with('$') && !is_reference_field(name)) {
    fail(Code::kDollarPrefixedFieldName,
         "an update cannot write the top-level field '{}'; use a pipeline with $replaceWith", name);
  }
}

/// The document that an upsert starts from: the equalities that `filter` has on `root` and below.
View seed_document(const FilterPointer& filter, std::string_view root, Context& context) {
  UpdateTree equalities;
  for (const FilterPointer& part : conjuncts(filter)) {
    const Path& path = part->path();
    if (part->kind() != Filter::Kind::kEqual ||
        !(root.empty() || path_starts_with(path.dotted(), root))) {
      continue;
    }
    if (!root.empty() && path.size() > 1) {
      fail(Code{111}, "a replacing upsert needs the whole of '{}' in its filter, not '{}'", root,
           path.dotted());
    }
    try {
      equalities.add(path, assignment_of(part->operand()));
    } catch (const Error&) {
      fail(Code::kNotSingleValueField,
           "cannot infer the fields to insert, as the filter matches '{}' twice", path.dotted());
    }
  }
  Edit edit{context, View(), true};
  Builder seed;
  equalities.apply(edit, nullptr, seed);
  return seed.finish(*context.arena);
}

class Replacement final : public Update {
 public:
  Replacement(View replacement, FilterPointer filter)
      : replacement_(replacement), filter_(std::move(filter)) {}

  bool apply(View document, Context& /*context*/, Builder& output) const override {
    for (const auto& [name, value] : replacement_) {
      check_top_level_name(name);
    }
    return replace(document, replacement_, output);
  }

  void apply_to_new(Context& context, Builder& output) const override {
    apply(seed_document(filter_, "_id", context), context, output);
  }

  bool is_replacement() const override { return true; }

 private:
  View replacement_;
  FilterPointer filter_;
};

class PipelineUpdate final : public Update {
 public:
  PipelineUpdate(View pipeline, FilterPointer filter, const Scope& scope)
      : filter_(std::move(filter)) {
    for (const auto& [index, stage] : pipeline) {
      if (!stage.is_document() || stage.as_view().count() != 1) {
        fail(Code{stage.is_document() ? 40323 : 14}, "a stage must be an object with one field");
      }
      stages_.push_back(parse_reshaping_stage(stage.as_view().front(), scope));
      if (!stages_.back()) {
        fail(Code::kInvalidOptions, "{} is not allowed to be used within an update",
             stage.as_view().front().name);
      }
    }
  }

  bool apply(View document, Context& context, Builder& output) const override {
    View current = document;
    Builder next;
    for (const ProjectionPointer& stage : stages_) {
      next.clear();
      stage->apply(current, context, next);
      current = next.finish(*context.arena);
    }
    return replace(document, current, output);
  }

  void apply_to_new(Context& context, Builder& output) const override {
    apply(seed_document(filter_, "", context), context, output);
  }

  bool is_replacement() const override { return false; }

 private:
  FilterPointer filter_;
  std::vector<ProjectionPointer> stages_;
};

void add_top_level_names(View filter, std::set<std::string>& names) {
  for (const auto& [path, operand] : filter) {
    if (!path.starts_with('$')) {
      names.emplace(path.substr(0, path.find('.')));
    } else if (path != "$comment" && operand.is_array()) {
      for (const auto& [index, branch] : operand.as_view()) {
        add_top_level_names(branch.as_view(), names);
      }
    }
  }
}

/// The one top-level field that a valid array filter tests.
std::string identifier_of(View filter) {
  std::set<std::string> names;
  add_top_level_names(filter, names);
  if (names.size() != 1) {
    fail(Code::kFailedToParse, "an array filter must test exactly one top-level name");
  }
  const std::string& name = *names.begin();
  const auto is_alphanumeric = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  if (name[0] < 'a' || name[0] > 'z' || !std::ranges::all_of(name, is_alphanumeric)) {
    fail(Code::kBadValue,
         "the array filter name '{}' must be letters and digits, and start in lower case", name);
  }
  return name;
}

ArrayFilters parse_array_filters(View specifications, const Scope& scope) {
  ArrayFilters filters;
  for (const auto& [index, specification] : specifications) {
    if (!specification.is_document()) {
      fail(Code::kTypeMismatch, "each array filter must be an object");
    }
    const FilterPointer filter = parse_item_filter(specification.as_view(), scope);
    const auto [entry, is_new] = filters.emplace(identifier_of(specification.as_view()), filter);
    if (!is_new) {
      fail(Code::kFailedToParse, "two array filters have the same name, '{}'", entry->first);
    }
  }
  return filters;
}

bool is_positional(const Path::Step& step) {
  return step.name == "$" || item_identifier(step.name);
}

Path parse_update_path(std::string_view dotted) {
  Path path(dotted);
  if (std::ranges::any_of(path.steps(), &std::string::empty, &Path::Step::name)) {
    fail(Code::kEmptyFieldName, "the update path '{}' has an empty field name", dotted);
  }
  if (is_positional(path.steps().front())) {
    fail(Code::kBadValue, "the update path '{}' cannot start with a positional operator", dotted);
  }
  if (std::ranges::count(path.steps(), "$", &Path::Step::name) > 1) {
    fail(Code::kBadValue, "Too many positional (i.e. '$') elements found in path '{}'", dotted);
  }
  return path;
}

Path rename_destination(const Path& source, Value operand) {
  if (!operand.is_string() || operand.as_string().contains('\0')) {
    fail(Code::kBadValue, "$rename needs a new name for '{}', not {}", source.dotted(),
         bson::to_display(operand));
  }
  Path destination = parse_update_path(operand.as_string());
  if (paths_overlap(source.dotted(), destination.dotted())) {
    fail(Code::kBadValue, "$rename cannot move '{}' onto its own path", source.dotted());
  }
  if (std::ranges::any_of(source.steps(), is_positional) ||
      std::ranges::any_of(destination.steps(), is_positional)) {
    fail(Code::kBadValue, "$rename cannot take a positional operator");
  }
  return destination;
}

class OperatorUpdate final : public Update {
 public:
  OperatorUpdate(View operators, FilterPointer filter, View array_filters, const Scope& scope)
      : filter_(std::move(filter)) {
    const ArrayFilters filters = parse_array_filters(array_filters, scope);
    ArrayFilters unused = filters;
    for (const auto& [name, fields] : operators) {
      const UpdateOperator* known = find_by_name(update_operators(), name);
      if (known == nullptr) {
        fail(Code::kFailedToParse, "Unknown modifier: {}. Expected an operator such as $set", name);
      }
      if (!fields.is_document()) {
        fail(Code::kFailedToParse, "{} takes an object, as in {{{}: {{field: ...}}}}", name, name);
      }
      for (const auto& [dotted, operand] : fields.as_view()) {
        const Path path = parse_update_path(dotted);
        if (name == "$rename") {
          const Path destination = rename_destination(path, operand);
          tree_.add(destination, arrival_from(path, destination));
        }
        tree_.add(path, known->parse({path, name, operand, scope}), filters);
        for (const Path::Step& step : path.steps()) {
          unused.erase(std::string(item_identifier(step.name).value_or("")));
        }
      }
    }
    if (!unused.empty()) {
      fail(Code::kFailedToParse, "The array filter for identifier '{}' was not used in the update",
           unused.begin()->first);
    }
  }

  bool apply(View document, Context& context, Builder& output) const override {
    const size_t start = output.size();
    Edit edit{context, document};
    tree_.apply(edit, filter_.get(), output);
    require_same_id(document["_id"], output.view()["_id"]);
    for (const UpdateTree& child : tree_.children) {
      if (child.name.starts_with('$') && output.view().contains(child.name)) {
        check_top_level_name(child.name);
      }
    }
    return edit.is_counted || differs(document, output, start);
  }

  void apply_to_new(Context& context, Builder& output) const override {
    Edit edit{context, seed_document(filter_, "", context), true};
    Builder fields;
    tree_.apply(edit, filter_.get(), fields);
    require_same_id(edit.root["_id"], fields.view()["_id"]);
    replace(edit.root, fields.view(), output);
  }

  bool is_replacement() const override { return false; }

 private:
  FilterPointer filter_;
  UpdateTree tree_;
};

}  // namespace

std::shared_ptr<const Update> parse_update(Value specification, FilterPointer filter,
                                           View array_filters, const Scope& scope) {
  if (!specification.is_document() && !specification.is_array()) {
    fail(Code::kFailedToParse, "an update must be an object or a pipeline");
  }
  const View body = specification.as_view();
  if (specification.is_array()) {
    if (!array_filters.empty()) {
      fail(Code::kFailedToParse, "arrayFilters may not be specified for pipeline-style updates");
    }
    return std::make_shared<PipelineUpdate>(body, std::move(filter), scope);
  }
  const std::string_view first = body.front().name;
  if (first.starts_with('$') && !is_reference_field(first)) {
    return std::make_shared<OperatorUpdate>(body, std::move(filter), array_filters, scope);
  }
  // A replacement has no use for array filters, but MongoDB refuses malformed ones all the same.
  parse_array_filters(array_filters, scope);
  return std::make_shared<Replacement>(body, std::move(filter));
}

std::shared_ptr<const Update> replacement_with(View replacement) {
  return std::make_shared<Replacement>(replacement, all_of({}));
}

std::vector<std::string_view> update_operator_names() {
  return {std::from_range, std::views::transform(update_operators(), &UpdateOperator::name)};
}

}  // namespace sheaf::expr
