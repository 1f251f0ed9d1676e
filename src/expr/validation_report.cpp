#include "expr/validation_report.h"

#include "expr/schema/json_schema.h"

namespace sheaf::expr {
namespace {

using bson::Builder;
using bson::Value;
using bson::View;

void explain_clauses(const Filter& filter, View document, Builder& report) {
  Arena arena;
  Context context{&arena};
  report.open_array("clausesNotSatisfied");
  int32_t index = 0;
  for (const FilterPointer& child : filter.children()) {
    if (!child->matches(document, context)) {
      report.push_document().append("index", index).open_document("details");
      explain_failure(*child, document, report);
      report.close().close();
    }
    ++index;
  }
  report.close();
}

}  // namespace

void explain_failure(const Filter& validator, View document, Builder& report) {
  Builder written;
  validator.write(written);
  const auto [name, operand] = written.view().front();
  report.append("operatorName", name.starts_with('$') ? name : operand.as_view().front().name);
  if (name == "$jsonSchema") {
    const JsonSchema schema(operand);
    schema.describe(report);
    schema.explain("schemaRulesNotSatisfied", document, report);
    return;
  }
  if (name == "$and" || name == "$or") {
    explain_clauses(validator, document, report);
    return;
  }
  report.append("specifiedAs", written.view());
  if (name.starts_with('$')) {
    report.append("reason", "expression did not match");
    return;
  }
  const Value value = Path(name).find_without_arrays(document);
  report.append("reason", value.is_present() ? "comparison failed" : "field was missing");
  report.append("consideredValue", value);
}

}  // namespace sheaf::expr
