#include <unicode/ucol.h>
#include <unicode/ustring.h>
#include <unicode/uversion.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "base/table.h"
#include "bson/builder.h"
#include "bson/options.h"
#include "expr/scope.h"

namespace sheaf::expr {
namespace {

using bson::Value;
using bson::View;

/// What MongoDB reports, and so what dumps and drivers send back. Keys follow the linked ICU.
constexpr std::string_view kReportedVersion = "57.1";

struct Choice {
  Value value;
  int icu_value;
};

constexpr std::array kSwitchChoices{Choice{false, UCOL_OFF}, Choice{true, UCOL_ON}};
constexpr std::array kCaseChoices{Choice{"off", UCOL_OFF}, Choice{"upper", UCOL_UPPER_FIRST},
                                  Choice{"lower", UCOL_LOWER_FIRST}};
constexpr std::array kStrengthChoices{Choice{1, UCOL_PRIMARY}, Choice{2, UCOL_SECONDARY},
                                      Choice{3, UCOL_TERTIARY}, Choice{4, UCOL_QUATERNARY},
                                      Choice{5, UCOL_IDENTICAL}};
constexpr std::array kAlternateChoices{Choice{"non-ignorable", UCOL_NON_IGNORABLE},
                                       Choice{"shifted", UCOL_SHIFTED}};
constexpr std::array kVariableChoices{Choice{"punct", UCOL_REORDER_CODE_PUNCTUATION},
                                      Choice{"space", UCOL_REORDER_CODE_SPACE}};

struct CollationOption {
  std::string_view name;
  /// Nothing for `maxVariable`, which ICU sets through a function of its own.
  std::optional<UColAttribute> attribute;
  std::span<const Choice> choices;
};

/// In the order in which a collation is reported.
constexpr std::array kCollationOptions{
    CollationOption{"caseLevel", UCOL_CASE_LEVEL, kSwitchChoices},
    CollationOption{"caseFirst", UCOL_CASE_FIRST, kCaseChoices},
    CollationOption{"strength", UCOL_STRENGTH, kStrengthChoices},
    CollationOption{"numericOrdering", UCOL_NUMERIC_COLLATION, kSwitchChoices},
    CollationOption{"alternate", UCOL_ALTERNATE_HANDLING, kAlternateChoices},
    CollationOption{"maxVariable", std::nullopt, kVariableChoices},
    CollationOption{"normalization", UCOL_NORMALIZATION_MODE, kSwitchChoices},
    CollationOption{"backwards", UCOL_FRENCH_COLLATION, kSwitchChoices},
};

void check_icu(UErrorCode status) {
  if (U_FAILURE(status) != 0) {
    fail(Code::kOperationFailed, "collation failed: {}", u_errorName(status));
  }
}

class IcuCollator final : public bson::Collator {
 public:
  explicit IcuCollator(const bson::Options& options) {
    const std::string locale(options.required_string("locale"));
    open(locale);
    bson::Builder specification;
    specification.append("locale", locale);
    for (const CollationOption& option : kCollationOptions) {
      if (options.has(option.name)) {
        set(option, options[option.name]);
      }
      specification.append(option.name, get(option));
    }
    specification_ = specification.append("version", kReportedVersion).finish();
    check_combination(options);
  }

  std::weak_ordering compare(std::string_view left, std::string_view right) const override {
    UErrorCode status = U_ZERO_ERROR;
    const int order = ucol_strcollUTF8(collator_.get(), left.data(), left.size(), right.data(),
                                       right.size(), &status);
    check_icu(status);
    return order <=> 0;
  }

  std::string sort_key(std::string_view text) const override {
    thread_local std::u16string wide;
    wide.resize(text.size());
    int32_t length = 0;
    UErrorCode status = U_ZERO_ERROR;
    u_strFromUTF8WithSub(wide.data(), wide.size(), &length, text.data(), text.size(), 0xFFFD,
                         nullptr, &status);
    check_icu(status);
    std::string key(2 * text.size() + 8, '\0');
    const auto fill = [&] {
      return static_cast<size_t>(ucol_getSortKey(collator_.get(), wide.data(), length,
                                                 reinterpret_cast<uint8_t*>(key.data()),
                                                 key.size()));
    };
    const size_t size = fill();
    if (size > key.size()) {
      key.resize(size);
      fill();
    }
    invariant(size > 0, "ICU makes a sort key");
    key.resize(size - 1);
    return key;
  }

  View specification() const override { return specification_; }

 private:
  // ICU falls back to a near locale in silence, so ask which one it took.
  void open(const std::string& locale) {
    UErrorCode status = U_ZERO_ERROR;
    collator_.reset(ucol_open(locale.c_str(), &status));
    const char* taken = ucol_getLocaleByType(collator_.get(), ULOC_VALID_LOCALE, &status);
    if (U_FAILURE(status) != 0 || taken == nullptr || locale != taken || locale.empty() ||
        locale == "root") {
      fail(Code::kBadValue, "the collation locale '{}' is not known; try one like 'en' or 'fr_CA'",
           locale);
    }
  }

  void set(const CollationOption& option, Value value) {
    if (value.rank() != option.choices.front().value.rank()) {
      fail(Code::kTypeMismatch, "collation.{} must be of type {}", option.name,
           type_name(option.choices.front().value.type()));
    }
    const auto choice = std::ranges::find_if(
        option.choices, [&](const Choice& each) { return bson::equal(each.value, value); });
    if (choice == option.choices.end()) {
      fail(Code::kBadValue, "collation.{} does not take that value", option.name);
    }
    UErrorCode status = U_ZERO_ERROR;
    if (option.attribute) {
      ucol_setAttribute(collator_.get(), *option.attribute,
                        static_cast<UColAttributeValue>(choice->icu_value), &status);
    } else {
      ucol_setMaxVariable(collator_.get(), static_cast<UColReorderCode>(choice->icu_value),
                          &status);
    }
    check_icu(status);
  }

  Value get(const CollationOption& option) const {
    UErrorCode status = U_ZERO_ERROR;
    const int value = option.attribute
                          ? int{ucol_getAttribute(collator_.get(), *option.attribute, &status)}
                          : int{ucol_getMaxVariable(collator_.get())};
    const auto choice = std::ranges::find(option.choices, value, &Choice::icu_value);
    invariant(choice != option.choices.end(), "a locale's defaults have names");
    return choice->value;
  }

  void check_combination(const bson::Options& options) const {
    if (options.string("version").value_or(kReportedVersion) != kReportedVersion) {
      fail(Code{161}, "the only collation version is {}", kReportedVersion);
    }
    const int64_t strength = specification_["strength"].as_integer();
    if (strength == 1 && specification_["backwards"].as_bool()) {
      fail(Code::kBadValue, "collation.backwards needs a strength of 2 or more");
    }
    if (strength <= 2 && specification_["caseFirst"].as_string() != "off" &&
        !specification_["caseLevel"].as_bool()) {
      fail(Code::kBadValue, "collation.caseFirst needs caseLevel, or a strength of 3 or more");
    }
  }

  std::unique_ptr<UCollator, decltype(&ucol_close)> collator_{nullptr, ucol_close};
  bson::Document specification_;
};

/// Interns collators by their full specification, and remembers the spellings it has seen.
class CollatorRegistry {
 public:
  const bson::Collator* find(const bson::Options& options) {
    const std::lock_guard lock(mutex_);
    const std::string_view spelling = options.view().bytes();
    if (const auto known = by_spelling_.find(spelling); known != by_spelling_.end()) {
      return known->second;
    }
    auto made = std::make_unique<IcuCollator>(options);
    const std::string_view specification = made->specification().bytes();
    const auto& collator = collators_.try_emplace(specification, std::move(made)).first->second;
    if (by_spelling_.size() == kSpellings) {
      by_spelling_.clear();
    }
    return by_spelling_[std::string(spelling)] = collator.get();
  }

 private:
  static constexpr size_t kSpellings = 1000;

  std::mutex mutex_;
  std::map<std::string_view, std::unique_ptr<IcuCollator>> collators_;
  std::map<std::string, const bson::Collator*, std::less<>> by_spelling_;
};

}  // namespace

const bson::Collator* find_collator(View collation) {
  if (collation.empty()) {
    return nullptr;
  }
  for (const auto& [name, value] : collation) {
    if (name != "locale" && name != "version" && find_by_name(kCollationOptions, name) == nullptr) {
      fail(Code::kIDLUnknownField, "BSON field 'collation.{}' is an unknown field.", name);
    }
  }
  const bson::Options options(collation, "collation");
  if (options.required_string("locale") == "simple") {
    return nullptr;
  }
  // Never destroyed, as other threads may still compare while the process exits.
  static auto* const registry = new CollatorRegistry;
  return registry->find(options);
}

std::string collation_version() {
  UVersionInfo version;
  u_getVersion(version);
  return fmt::format("icu {}.{}", version[0], version[1]);
}

}  // namespace sheaf::expr
