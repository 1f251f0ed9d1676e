#include "catalog/collection_options.h"

#include <algorithm>

namespace sheaf::catalog {
namespace {

using bson::Value;

void check_choice(const bson::Options& options, std::string_view name,
                  std::initializer_list<std::string_view> choices) {
  const std::optional<std::string_view> choice = options.string(name);
  if (choice && !std::ranges::contains(choices, *choice)) {
    fail(Code::kBadValue, "'{}' is not a valid {}", *choice, name);
  }
}

void append_cap(const bson::Options& options, bson::Builder& stored) {
  if (!options.flag("capped")) {
    if (options.has("size") || options.has("max")) {
      fail(Code::kInvalidOptions, "'size' and 'max' need 'capped: true'");
    }
    return;
  }
  if (options.count("size").value_or(0) == 0) {
    fail(Code::kInvalidOptions, "a capped collection needs a 'size' in bytes");
  }
  stored.append("capped", true).append("size", Value::integer(*options.count("size")));
  if (const int64_t most = options.integer("max").value_or(0); most > 0) {
    stored.append("max", Value::integer(most));
  }
}

void append_view(const bson::Options& options, bson::Builder& stored) {
  if (!options.has("viewOn")) {
    if (options.has("pipeline")) {
      fail(Code::kInvalidOptions, "a 'pipeline' needs 'viewOn'");
    }
    return;
  }
  if (options.has("validator") || options.flag("capped")) {
    fail(Code::kInvalidOptions, "a view can be neither capped nor validated");
  }
  stored.append("viewOn", options.required_string("viewOn"))
      .append("pipeline", Value::array(options.array("pipeline").value_or(bson::View())));
}

}  // namespace

bson::Document normalize_collection_options(bson::View command) {
  const bson::Options options(command, "create");
  bson::Builder stored;
  append_cap(options, stored);
  if (const std::optional<bson::View> validator = options.document("validator");
      validator && !validator->empty()) {
    Arena arena;
    if (contains(*expr::parse_filter(*validator, {.arena = &arena}), expr::Filter::Kind::kText)) {
      fail(Code::kBadValue, "$text is not allowed in a validator");
    }
    stored.append("validator", *validator);
  }
  check_choice(options, "validationLevel", {"off", "strict", "moderate"});
  check_choice(options, "validationAction", {"error", "warn", "errorAndLog"});
  for (const std::string_view name : {"validationLevel", "validationAction"}) {
    stored.append(name, options.has(name) ? options[name] : Value());
  }
  append_view(options, stored);
  if (const bson::Collator* collator =
          expr::find_collator(options.document("collation").value_or(bson::View()))) {
    stored.append("collation", collator->specification());
  }
  return stored.finish();
}

CollectionOptions::CollectionOptions(bson::View stored, Arena& arena) {
  const bson::Options options(stored, "options");
  collator = expr::find_collator(options.document("collation").value_or(bson::View()));
  if (options.has("validator") && options.string("validationLevel") != "off" &&
      options.string("validationAction") != "warn") {
    validator = expr::parse_filter(*options.document("validator"), {&arena, collator});
    validates_moderately = options.string("validationLevel") == "moderate";
  }
  if (options.flag("capped")) {
    cap = {static_cast<uint64_t>(*options.count("size")),
           static_cast<uint64_t>(options.count("max").value_or(0))};
  }
  if (options.has("viewOn")) {
    view = {options.required_string("viewOn"), options.required_array("pipeline")};
  }
}

}  // namespace sheaf::catalog
