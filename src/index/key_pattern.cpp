#include "index/key_pattern.h"

#include <absl/container/inlined_vector.h>

#include "base/error.h"

namespace sheaf::index {
namespace {

using bson::Value;

/// How far each field has come: the value that it has reached, after so many steps.
struct Progress {
  absl::InlinedVector<Value, 4> values;
  absl::InlinedVector<size_t, 4> steps_taken;
};

/// In `steps_taken`: the value is an item of the last array, and stays whole even if it is an
/// array.
constexpr size_t kFinished = SIZE_MAX;

std::string_view leading_steps(const expr::Path& path, size_t count) {
  size_t length = count - 1;
  for (const expr::Path::Step& step : path.steps().first(count)) {
    length += step.name.size();
  }
  return std::string_view(path.dotted()).substr(0, length);
}

class Combinations {
 public:
  Combinations(std::span<const KeyField> fields, Keys& keys,
               FunctionRef<void(std::span<const Value>)> visit)
      : fields_(fields), keys_(keys), visit_(visit) {}

  void expand(Progress& progress) {
    std::optional<size_t> blocked;
    for (size_t field = 0; field < fields_.size(); ++field) {
      if (!walk(fields_[field].path, progress.values[field], progress.steps_taken[field])) {
        if (blocked &&
            progress.values[*blocked].bytes().data() != progress.values[field].bytes().data()) {
          fail(Code::kCannotIndexParallelArrays, "cannot index parallel arrays [{}] [{}]",
               fields_[field].path.dotted(), fields_[*blocked].path.dotted());
        }
        blocked = field;
      }
    }
    if (!blocked) {
      visit_({progress.values.data(), progress.values.size()});
      return;
    }
    const bson::View items = progress.values[*blocked].as_view();
    if (items.empty()) {
      expand_item(progress, Value::undefined());
    }
    for (const bson::Field item : items) {
      expand_item(progress, item.value);
    }
  }

 private:
  /// Follows `path` to its end and returns true, or to an array that must fan out.
  bool walk(const expr::Path& path, Value& value, size_t& taken) {
    for (; taken != kFinished; ++taken) {
      const bool at_end = taken == path.size();
      if (value.is_array()) {
        keys_.note_array(leading_steps(path, taken));
        const Value item = at_end ? Value() : numbered_item(value.as_view(), path.steps()[taken]);
        if (item.is_missing()) {
          return false;
        }
        value = item;
      } else if (at_end) {
        break;
      } else {
        value = value.is_document() ? value.as_view()[path.steps()[taken].name] : Value();
      }
    }
    taken = kFinished;
    return true;
  }

  static Value numbered_item(bson::View items, const expr::Path::Step& step) {
    const Value numbered = step.position ? items.at(*step.position) : Value();
    if (numbered.is_missing()) {
      return numbered;
    }
    for (const bson::Field item : items) {
      if (item.value.is_document() && item.value.as_view().contains(step.name)) {
        fail(Code{16746},
             "cannot index '{}', which is both a position in an array and a field of "
             "one of its items",
             step.name);
      }
    }
    return numbered;
  }

  void expand_item(const Progress& at_array, Value item) {
    Progress progress = at_array;
    for (size_t field = 0; field < fields_.size(); ++field) {
      size_t& taken = progress.steps_taken[field];
      if (taken == fields_[field].path.size()) {
        progress.values[field] = item;
        taken = kFinished;
      } else if (taken != kFinished) {
        progress.values[field] = item.is_document() ? item : Value();
      }
    }
    expand(progress);
  }

  std::span<const KeyField> fields_;
  Keys& keys_;
  FunctionRef<void(std::span<const Value>)> visit_;
};

}  // namespace

std::vector<KeyField> parse_key_pattern(bson::View key) {
  std::vector<KeyField> fields;
  for (const auto& [name, value] : key) {
    const bool descending = value.is_number() && value.to_double() < 0;
    fields.push_back({expr::Path(name),
                      descending ? bson::Direction::kDescending : bson::Direction::kAscending,
                      value.is_string() ? value.as_string() : ""});
  }
  return fields;
}

void normalize_single_field(bson::View specification, bson::Builder& stored) {
  const bson::View key = specification["key"].as_view();
  if (key.count() > 1) {
    fail(Code::kCannotCreateIndex, "this kind of index has one field; create one index for each");
  }
  if (specification["sparse"].is_truthy()) {
    fail(Code::kCannotCreateIndex, "a {} index does not support the option 'sparse'",
         key.front().value.as_string());
  }
  stored.append("key", key);
}

std::string field_list(std::span<const KeyField> fields) {
  std::string list;
  for (const KeyField& field : fields) {
    list.append(list.empty() ? "{" : ", ").append(field.path.dotted());
  }
  return list + "}";
}

void for_each_combination(std::span<const KeyField> fields, bson::View document, Keys& keys,
                          FunctionRef<void(std::span<const Value>)> visit) {
  // The usual index has one field and meets no array, and need not pay for the general walk.
  if (fields.size() == 1) {
    if (const Value only = fields[0].path.find_without_arrays(document);
        only.is_present() && !only.is_array()) {
      visit({&only, 1});
      return;
    }
  }
  Progress progress{decltype(Progress::values)(fields.size(), document),
                    decltype(Progress::steps_taken)(fields.size(), 0)};
  Combinations(fields, keys, visit).expand(progress);
}

}  // namespace sheaf::index
