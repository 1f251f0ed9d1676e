#include "query/stages/fill.h"

#include "bson/options.h"
#include "query/stages/reshape.h"
#include "query/stages/set_window_fields.h"

namespace sheaf::query {
namespace {

using bson::Builder;
using bson::Value;
using bson::View;

std::string reference_to(std::string_view path) {
  return fmt::format("${}", expr::Path::strict(path).dotted());
}

Value partition_of(const bson::Options& options, Arena& arena) {
  const std::optional<View> fields = options.array("partitionByFields");
  if (!fields) {
    return options["partitionBy"];
  }
  if (options.has("partitionBy")) {
    fail(Code{6050204}, "$fill takes partitionBy or partitionByFields, and not both");
  }
  Builder key;
  for (const auto& [index, path] : *fields) {
    key.append(index, reference_to(path.is_string() ? path.as_string() : ""));
  }
  return key.finish(arena);
}

}  // namespace

// Methods become window functions, and values an `$addFields` of `$ifNull`.
void parse_fill(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  const auto options = bson::Options::of(stage.value, stage.name);
  options.allow({"partitionBy", "partitionByFields", "sortBy", "output"});
  Builder methods;
  Builder values;
  for (const auto& [path, rule] : options.required_document("output")) {
    const auto [kind, operand] =
        rule.is_document() && rule.as_view().count() == 1 ? rule.as_view().front() : bson::Field();
    if (kind == "value") {
      values.open_document(path)
          .open_array("$ifNull")
          .push(reference_to(path))
          .push(operand)
          .close()
          .close();
    } else if (kind == "method" && operand.is_identical_to("locf")) {
      methods.open_document(path).append("$locf", reference_to(path)).close();
    } else if (kind == "method" && operand.is_identical_to("linear")) {
      methods.open_document(path).append("$linearFill", reference_to(path)).close();
    } else {
      fail(Code{6050203}, "$fill needs a value for '{}', or a method of 'locf' or 'linear'", path);
    }
  }
  Arena& arena = *parsing.scope.arena;
  Builder window;
  window.append("partitionBy", partition_of(options, arena))
      .append("sortBy", options["sortBy"])
      .append("output", methods.view());
  if (!methods.view().empty()) {
    parse_set_window_fields({"$setWindowFields", window.finish(arena)}, parsing, pipeline);
  }
  if (!values.view().empty()) {
    parse_reshape({"$addFields", values.finish(arena)}, parsing, pipeline);
  }
}

}  // namespace sheaf::query
