#include "expr/path.h"

#include <algorithm>
#include <charconv>

#include "base/limits.h"

namespace sheaf::expr {
namespace {

using bson::Value;
using bson::View;
using Steps = std::span<const Path::Step>;

std::optional<uint32_t> position_named(std::string_view name) {
  const bool has_leading_zero = name.size() > 1 && name.front() == '0';
  return has_leading_zero ? std::nullopt : parse_numeral(name);
}

void visit_values(Value value, Steps steps, FunctionRef<void(Value)> visit) {
  for (; !steps.empty() && value.is_document(); steps = steps.subspan(1)) {
    value = value.as_view()[steps.front().name];
  }
  if (!value.is_array()) {
    if (steps.empty() && value.is_present()) {
      visit(value);
    }
    return;
  }
  if (!steps.empty() && steps.front().position) {
    visit_values(value.as_view().at(*steps.front().position), steps.subspan(1), visit);
    return;
  }
  for (const auto& [index, item] : value.as_view()) {
    if (steps.empty()) {
      visit(item);
    } else if (item.is_document()) {
      visit_values(item, steps, visit);
    }
  }
}

void write_along(View document, Steps steps, Value value, bson::Builder& output) {
  const std::string_view name = steps.front().name;
  const auto write_field = [&](Value old) {
    if (steps.size() == 1) {
      output.append(name, value);
    } else if (value.is_missing() && !old.is_document()) {
      output.append(name, old);
    } else {
      output.open_document(name);
      write_along(old.is_document() ? old.as_view() : View(), steps.subspan(1), value, output);
      output.close();
    }
  };
  bool found = false;
  for (const bson::Field& field : document) {
    if (!found && field.name == name) {
      found = true;
      write_field(field.value);
    } else {
      output.append(field);
    }
  }
  if (!found) {
    write_field({});
  }
}

}  // namespace

Path::Path(std::string_view dotted) : dotted_(dotted) {
  for (size_t start = 0; start <= dotted.size();) {
    if (steps_.size() == limits::kCommandDepth) {
      fail(Code::kOverflow, "a field path may have at most {} parts", limits::kCommandDepth);
    }
    const size_t end = std::min(dotted.find('.', start), dotted.size());
    const std::string_view name = dotted.substr(start, end - start);
    steps_.push_back({std::string(name), position_named(name)});
    start = end + 1;
  }
}

Path Path::strict(std::string_view dotted) {
  if (dotted.empty()) {
    fail(Code{40352}, "a field path cannot be empty");
  }
  if (dotted.ends_with('.')) {
    fail(Code{40353}, "the field path '{}' must not end with '.'", dotted);
  }
  Path path(dotted);
  for (const Step& step : path.steps()) {
    check_field_name(step.name);
  }
  return path;
}

void Path::for_each_value(View document, FunctionRef<void(Value)> visit) const {
  visit_values(document, steps_, visit);
}

void Path::write_with(View document, Value value, bson::Builder& output) const {
  write_along(document, steps_, value, output);
}

bool path_starts_with(std::string_view path, std::string_view prefix) {
  return path.starts_with(prefix) && (path.size() == prefix.size() || path[prefix.size()] == '.');
}

std::optional<uint32_t> parse_numeral(std::string_view text) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

bool is_reference_field(std::string_view name) {
  return name == "$ref" || name == "$id" || name == "$db";
}

void check_field_name(std::string_view name) {
  if (name.empty()) {
    fail(Code{15998}, "a field name in a path cannot be empty");
  }
  if (name.starts_with('$') && !is_reference_field(name)) {
    fail(Code{16410}, "the field name '{}' may not start with '$'; use $getField or $setField",
         name);
  }
  if (name.contains('\0')) {
    fail(Code{16411}, "a field name cannot hold a null byte");
  }
  if (name.contains('.')) {
    fail(Code{16412}, "the field name '{}' may not contain '.'; use $getField or $setField", name);
  }
}

}  // namespace sheaf::expr
