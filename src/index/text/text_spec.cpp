#include "index/text/text_spec.h"

#include <algorithm>
#include <map>

#include "bson/json.h"
#include "bson/options.h"

namespace sheaf::index::text {
namespace {

using bson::Value;
using Weights = std::map<std::string_view, int32_t>;

constexpr std::string_view kEveryField = "$**";
constexpr int32_t kTextIndexVersion = 3;
constexpr int32_t kWeightLimit = 100'000;

class PassageWalk {
 public:
  PassageWalk(const TextSpec& spec, FunctionRef<void(const Passage&)> visit)
      : spec_(spec), visit_(visit) {}

  void walk_document(bson::View document, const Language& outer) {
    const Language& language = language_of(document, outer);
    const size_t parent_length = path_.size();
    for (const auto& [name, value] : document) {
      const bool may_hold_text = value.is_string() || value.is_document() || value.is_array();
      if (may_hold_text && !(spec_.wildcard && name == spec_.language_override)) {
        path_.append(name);
        walk_value(value, language, false);
        path_.resize(parent_length);
      }
    }
  }

 private:
  const Language& language_of(bson::View document, const Language& outer) const {
    const Value name = document[spec_.language_override];
    if (name.is_missing()) {
      return outer;  // NOLINT(bugprone-return-const-ref-from-parameter): languages are static.
    }
    const Language* language = name.is_string() ? find_language(name.as_string()) : nullptr;
    if (language == nullptr) {
      fail(Code{name.is_string() ? 17262 : 17261},
           "language override unsupported: the text index takes the field '{}' to name a "
           "document's language, and {} is none that it knows; if the field means something else, "
           "create the index with another language_override",
           spec_.language_override, bson::to_display(name));
    }
    return *language;
  }

  /// The first field that is not below the current path.
  auto nearest_field() const {
    return std::ranges::lower_bound(spec_.fields, std::string_view(path_), {},
                                    &TextSpec::Field::path);
  }

  void walk_value(Value value, const Language& language, bool in_array) {
    const auto nearest = nearest_field();
    const bool leads_to_field = nearest != spec_.fields.end() && nearest->path.starts_with(path_);
    if (!leads_to_field && !spec_.wildcard) {
      return;
    }
    if (value.is_string()) {
      const bool listed = leads_to_field && nearest->path.size() == path_.size();
      if (listed || spec_.wildcard) {
        visit_({value.as_string(), language,
                listed ? static_cast<uint32_t>(nearest - spec_.fields.begin()) : *spec_.wildcard});
      }
    } else if (value.is_document()) {
      path_.push_back('.');
      walk_document(value.as_view(), language);
      path_.pop_back();
    } else if (value.is_array() && (!in_array || spec_.wildcard)) {
      for (const bson::Field item : value.as_view()) {
        walk_value(item.value, language, true);
      }
    }
  }

  const TextSpec& spec_;
  FunctionRef<void(const Passage&)> visit_;
  std::string path_;
};

/// Writes the key with `_fts` and `_ftsx` in place of its text fields, which go to `weights`.
void normalize_text_key(bson::View key, Weights& weights, bson::Builder& stored) {
  enum class Place { kBefore, kInside, kAfter } place = Place::kBefore;
  stored.open_document("key");
  for (const auto& [name, value] : key) {
    const bool is_marker = name == "_fts" || name == "_ftsx";
    if (!value.is_string() && !is_marker) {
      if (name.ends_with(kEveryField)) {
        fail(Code::kCannotCreateIndex, "in a text index a wildcard must be \"text\"");
      }
      place = place == Place::kBefore ? place : Place::kAfter;
      stored.append(name, value);
      continue;
    }
    if (place == Place::kAfter) {
      fail(Code::kCannotCreateIndex, "the \"text\" fields of an index must be adjacent");
    }
    if (std::exchange(place, Place::kInside) == Place::kBefore) {
      stored.append("_fts", "text").append("_ftsx", 1);
    }
    if (!is_marker) {
      weights[name] = 1;
    }
  }
  stored.close();
}

void read_weights(Value option, Weights& weights) {
  if (option.is_identical_to(kEveryField)) {
    weights[kEveryField] = 1;
    return;
  }
  if (option.is_present() && !option.is_document()) {
    fail(Code::kCannotCreateIndex, "'weights' must be a document, such as {{title: 10}}");
  }
  for (const auto& [path, weight] : option.is_document() ? option.as_view() : bson::View()) {
    if (!weight.is_number() || !(weight.to_double() >= 1 && weight.to_double() < kWeightLimit)) {
      fail(Code::kCannotCreateIndex, "the weight of '{}' must be a number from 1 to {}, not {}",
           path, kWeightLimit - 1, bson::to_display(weight));
    }
    weights[path] = static_cast<int32_t>(weight.to_double());
  }
}

bool is_plain_name(std::string_view name) {
  return !name.empty() && !name.starts_with('$') && !name.contains('.');
}

void check_text_path(std::string_view dotted) {
  const expr::Path path(dotted);
  if (dotted != kEveryField && (dotted.empty() || !std::ranges::all_of(path.steps(), is_plain_name,
                                                                       &expr::Path::Step::name))) {
    fail(Code::kCannotCreateIndex,
         "a text index cannot cover '{}': give a plain path, or '$**' for every field", dotted);
  }
}

}  // namespace

TextSpec::TextSpec(bson::View stored)
    : default_language(find_language(stored["default_language"].as_string())),
      language_override(stored["language_override"].as_string()) {
  for (const auto& [path, weight] : stored["weights"].as_view()) {
    if (path == kEveryField) {
      wildcard = fields.size();
    }
    // As in MongoDB, the wildcard's own weight is listed and has no effect.
    fields.push_back({path, path == kEveryField ? 1 : weight.to_double()});
  }
  std::vector<KeyField>* side = &leading;
  for (KeyField& field : parse_key_pattern(stored["key"].as_view())) {
    if (field.path.dotted() == "_fts" || field.path.dotted() == "_ftsx") {
      side = &trailing;
    } else {
      side->push_back(std::move(field));
    }
  }
}

void TextSpec::for_each_passage(bson::View document,
                                FunctionRef<void(const Passage&)> visit) const {
  PassageWalk(*this, visit).walk_document(document, *default_language);
}

void normalize_text_specification(bson::View specification, bson::Builder& stored) {
  const bson::Options options(specification, "index");
  Weights weights;
  normalize_text_key(options.required_document("key"), weights, stored);
  read_weights(options["weights"], weights);
  if (weights.empty()) {
    fail(Code::kCannotCreateIndex, "a text index needs a field, in its key or its 'weights'");
  }
  stored.open_document("weights");
  for (const auto& [path, weight] : weights) {
    check_text_path(path);
    stored.append(path, weight);
  }
  stored.close();

  const std::string_view language = options.string("default_language").value_or("english");
  if (find_language(language) == nullptr) {
    fail(Code::kCannotCreateIndex,
         "default_language '{}' is not supported; 'none' indexes any language, without stems",
         language);
  }
  const std::string_view language_override =
      options.string("language_override").value_or("language");
  if (!is_plain_name(language_override)) {
    fail(Code::kCannotCreateIndex, "language_override must be a field name, without '.' or '$'");
  }
  if (options.integer("textIndexVersion").value_or(kTextIndexVersion) != kTextIndexVersion) {
    fail(Code::kCannotCreateIndex, "only textIndexVersion {} is supported", kTextIndexVersion);
  }
  stored.append("default_language", language)
      .append("language_override", language_override)
      .append("textIndexVersion", kTextIndexVersion);
}

}  // namespace sheaf::index::text
