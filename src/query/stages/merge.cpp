#include "query/stages/merge.h"

#include <algorithm>

#include "bson/json.h"
#include "bson/options.h"
#include "expr/equality.h"
#include "expr/merged_object.h"
#include "expr/update.h"
#include "query/stages/writing_stage.h"
#include "query/subquery.h"

namespace sheaf::query {
namespace {

using bson::Builder;
using bson::Value;
using bson::View;

std::string_view mode_of(Value mode, std::initializer_list<std::string_view> known) {
  if (mode.is_missing()) {
    return *known.begin();
  }
  if (!mode.is_string() || !std::ranges::contains(known, mode.as_string())) {
    fail(Code::kBadValue, "$merge has no mode {}", bson::to_display(mode));
  }
  return mode.as_string();
}

class MergeStage : public WritingStage {
 public:
  MergeStage(bson::Field stage, const bson::Options& options, const Parsing& parsing)
      : WritingStage(stage, named_collection(options.required("into"), parsing, stage.name),
                     *parsing.execution),
        scope_(parsing.scope),
        when_not_matched_(mode_of(options["whenNotMatched"], {"insert", "discard", "fail"})),
        variables_(options.document("let").value_or(View())) {
    if (options["whenMatched"].is_array()) {
      pipeline_ = options["whenMatched"];
      update_for(View(), *scope_.arena, true);
    } else {
      when_matched_ = mode_of(options["whenMatched"], {"merge", "replace", "keepExisting", "fail"});
    }
    if ((when_matched_ == "keepExisting" || when_matched_ == "fail") &&
        when_not_matched_ != "insert") {
      fail(Code{51189}, "$merge with whenMatched '{}' needs whenNotMatched 'insert'",
           when_matched_);
    }
    if (options.has("let") && pipeline_.is_missing()) {
      fail(Code{51199}, "the let of $merge needs a pipeline in whenMatched");
    }
    parse_on(options["on"].is_present() ? options["on"] : "_id");
    require_unique_index(*parsing.execution);
  }

  void write(Spool& rows, const catalog::WriteTarget& target,
             const Execution& execution) const override {
    Arena arena;
    while (const Row* row = rows.next()) {
      execution.interrupt().check();
      arena.clear();
      // Each row sees the rows before it, and what they have taught the catalog.
      const catalog::CollectionPointer collection = target.open_or_create(target_);
      const auto match = find_match(row->document, target, execution, arena);
      catalog::Writer writer(target, collection, {.validate = !execution.bypasses_validation});
      Builder result;
      if (!match) {
        insert(row->document, writer);
      } else if (when_matched_ == "fail") {
        fail(Code::kDuplicateKey, "E11000 duplicate key error: $merge found a match in {} for {}",
             target_.full(), bson::to_display(row->document));
      } else if (when_matched_ != "keepExisting") {
        expr::Context context{&arena, &execution.interrupt()};
        update_for(source_for(row->document, match->document, arena), arena, false)
            ->apply(match->document, context, result);
        writer.replace(match->id, result.view());
      }
      writer.finish();
    }
  }

 private:
  void parse_on(Value on) {
    const auto add = [&](Value path) {
      on_.push_back(expr::Path::strict(path.is_string() ? path.as_string() : ""));
    };
    if (!on.is_array() || on.as_view().empty()) {
      add(on);
      return;
    }
    for (const auto& [index, path] : on.as_view()) {
      add(path);
    }
  }

  void require_unique_index(const Execution& execution) const {
    const auto is_on_fields = [&](const catalog::CollectionIndex& index) {
      const index::IndexSpec& spec = index.spec();
      return index.is_unique() && index.is_ready() && !spec.partial_filter &&
             bson::same_collation(spec.collator, scope_.collator) &&
             spec.key.count() == on_.size() &&
             std::ranges::all_of(on_, [&](auto& path) { return spec.key.contains(path.dotted()); });
    };
    const auto collection = execution.catalog().find(execution.transaction(), target_);
    if (!(on_.size() == 1 && on_.front().dotted() == "_id") &&
        !(collection && std::ranges::any_of(collection->indexes(), is_on_fields))) {
      fail(Code{51183}, "$merge needs a unique index of {} on the fields in 'on'", target_.full());
    }
  }

  std::optional<Row> find_match(View document, const catalog::WriteTarget& target,
                                const Execution& outer, Arena& arena) const {
    Execution execution(target.catalog, target.transaction, outer.interrupt());
    Query query(execution, target_, arena);
    query.parsing.scope.collator = scope_.collator;
    std::vector<expr::FilterPointer> tests;
    for (const expr::Path& path : on_) {
      const Value value = path.find_without_arrays(document);
      if (value.is_missing() && path.dotted() == "_id") {
        return std::nullopt;
      }
      if (value.is_array()) {
        fail(Code{51185}, "$merge cannot match on '{}', which is an array", path.dotted());
      }
      tests.push_back(expr::equal_to_any(
          path, std::array{value.is_nullish() ? Value::null() : value}, query.parsing.scope));
    }
    query.add_filter(expr::all_of(std::move(tests)));
    std::optional<Row> match;
    run_query(query, [&](const Row& row) { match = {row.document.copy_to(arena), row.id}; });
    return match;
  }

  void insert(View document, catalog::Writer& writer) const {
    if (when_not_matched_ == "fail") {
      fail(Code::kMergeStageNoMatchingDocument, "$merge found no match in {} for {}",
           target_.full(), bson::to_display(document));
    }
    if (when_not_matched_ == "insert") {
      Builder scratch;
      writer.insert(catalog::prepare_for_insert(document, scratch));
    }
  }

  View source_for(View document, View existing, Arena& arena) const {
    if (when_matched_ != "merge") {
      return document;
    }
    // New fields come in the order of their names, as `$set` adds them.
    std::vector<bson::Field> fields;
    fields.append_range(document);
    std::ranges::stable_sort(fields, {}, &bson::Field::name);
    expr::MergedObject merged;
    merged.set_all(existing);
    for (const auto& [name, value] : fields) {
      merged.set(name, value);
    }
    return merged.finish(arena);
  }

  /// With `is_trial`, the variables are placeholders.
  std::shared_ptr<const expr::Update> update_for(View source, Arena& arena, bool is_trial) const {
    expr::Scope scope = scope_;
    scope.arena = &arena;
    if (is_trial) {
      for (const auto& [name, definition] : variables_) {
        scope.constants.push_back({name, Value::null()});
      }
    } else {
      expr::bind_variables(variables_, source, scope);
    }
    scope.constants.push_back({"new", source});
    return pipeline_.is_present() ? expr::parse_update(pipeline_, expr::all_of({}), {}, scope)
                                  : expr::replacement_with(source);
  }

  expr::Scope scope_;
  std::vector<expr::Path> on_;
  /// Empty if there is a pipeline.
  std::string_view when_matched_;
  std::string_view when_not_matched_;
  Value pipeline_;
  View variables_;
};

}  // namespace

void parse_merge(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  const Value full = stage.value.is_string()
                         ? Builder().append("into", stage.value).finish(*parsing.scope.arena)
                         : stage.value;
  const auto options = bson::Options::of(full, stage.name);
  options.allow({"into", "on", "let", "whenMatched", "whenNotMatched"});
  pipeline.push_back(std::make_shared<MergeStage>(stage, options, parsing));
}

}  // namespace sheaf::query
