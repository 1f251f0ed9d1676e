#include "query/stages/group.h"

#include <algorithm>
#include <cmath>

#include "base/sorter.h"
#include "bson/key.h"
#include "query/row_codec.h"
#include "query/shares.h"
#include "query/stages/group_table.h"
#include "query/stages/keep_fields.h"

namespace sheaf::query {
namespace {

using bson::Value;

/// Groups one share of the input: in a table while that fits, and then by sorting the rest.
///
/// For each key, the rows that are in the table all come before those that are in the sorter.
class ShareGrouper {
 public:
  ShareGrouper(const GroupStage& stage, Execution& execution, size_t share, size_t budget)
      : table(stage.fields()),
        overflow(budget / 2, execution.interrupt()),
        stage_(stage),
        evaluator_(execution),
        accumulating_(execution),
        share_(share),
        table_budget_(budget / 2) {}

  void consume(Stream& rows) {
    for (Batch batch; rows.next(batch, rows.execution().tuning.batch_rows);) {
      for (std::span<const Row> left = batch.rows; !left.empty();) {
        const size_t count = std::min(left.size(), kRowsAtOnce);
        consume(left.first(count));
        left = left.subspan(count);
      }
      const size_t memory = table.memory();
      takes_groups_ = takes_groups_ && memory < table_budget_ * 3 / 4;
      takes_rows_ = takes_rows_ && memory < table_budget_;
    }
    overflow.finish();
  }

  GroupTable table;
  /// Each payload is a row with the number of the share in place of its record id.
  Sorter overflow;

 private:
  /// So many look-ups wait for memory together.
  static constexpr size_t kRowsAtOnce = 32;

  struct Pending {
    Value id;
    size_t key_end;
    GroupKey key;
    std::optional<uint32_t> group;
  };

  void consume(std::span<const Row> rows) {
    const std::span<Pending> pending = std::span(pending_).first(rows.size());
    expr::Context& context = evaluator_.begin();
    keys_.clear();
    for (size_t row = 0; row < rows.size(); ++row) {
      context.metadata = rows[row].metadata;
      pending[row].id = stage_.id_of(rows[row].document, context);
      bson::append_key(keys_, pending[row].id, stage_.collator());
      pending[row].key_end = keys_.size();
    }
    find_groups(pending, context);
    for (size_t row = 0; row < rows.size(); ++row) {
      if (pending[row].group) {
        table.accumulate(*pending[row].group, rows[row].document, accumulating_.begin(rows[row]));
      } else {
        set_aside(rows[row], pending[row]);
      }
    }
  }

  void find_groups(std::span<Pending> pending, expr::Context& context) {
    size_t start = 0;
    for (Pending& row : pending) {
      row.key = GroupKey({keys_.data() + start, row.key_end - start});
      table.prefetch_slot(row.key);
      start = row.key_end;
    }
    for (const Pending& row : pending) {
      table.prefetch_key(row.key);
    }
    for (Pending& row : pending) {
      row.group = takes_rows_ ? table.find(row.key) : std::nullopt;
      if (!row.group && takes_groups_) {
        row.group = table.add(row.key, row.id, context);
      }
    }
  }

  void set_aside(const Row& row, const Pending& pending) {
    if (!read_fields_) {
      expr::Dependencies needed;
      for (const GroupField& field : stage_.fields()) {
        field.accumulator->add_dependencies(needed);
      }
      read_fields_.emplace(needed);
    }
    // The id travels with the row, as evaluating it again might give another.
    wrapper_.clear();
    wrapper_.push(pending.id).push(read_fields_->keep(row.document, scratch_));
    payload_.clear();
    append_row(payload_, {wrapper_.view(), {share_}, row.metadata});
    overflow.add(pending.key.bytes, payload_);
  }

  const GroupStage& stage_;
  Evaluator evaluator_;
  Evaluator accumulating_;
  uint64_t share_;
  size_t table_budget_;
  bool takes_groups_ = true;
  bool takes_rows_ = true;
  std::optional<FieldSet> read_fields_;
  std::array<Pending, kRowsAtOnce> pending_;
  std::string keys_;
  std::string payload_;
  bson::Builder scratch_;
  bson::Builder wrapper_;
};

/// Gives first the groups that have rows in the sorters, and then those of each share's table.
/// Whatever a group has in several shares is folded together in the order of the shares.
class GroupStream : public Stream {
 public:
  GroupStream(const GroupStage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)), group_(stage), evaluator_(execution) {}

 private:
  bool produce(Batch& batch, size_t wanted) override {
    if (!overflow_) {
      group_input();
    }
    if (has_overflow_) {
      GroupTable scratch(group_.fields());
      while (has_overflow_ && !batch.is_full(wanted)) {
        emit(scratch, fold_overflow(scratch), batch);
      }
      return true;
    }
    GroupTable& table = tables_[share_];
    prefetch_later_shares(wanted);
    for (; next_group_ < table.size() && !batch.is_full(wanted); ++next_group_) {
      if (!table.is_absorbed(next_group_)) {
        absorb_shares(table, next_group_, share_ + 1, tables_.size());
        emit(table, next_group_, batch);
      }
    }
    if (next_group_ == table.size()) {
      next_group_ = 0;
      ++share_;
    }
    return share_ < tables_.size();
  }

  void group_input() {
    const bool can_merge = std::ranges::all_of(
        group_.fields(), [](const GroupField& field) { return field.accumulator->can_merge(); });
    Shares shares(*this, std::move(input_), can_merge);
    std::vector<std::unique_ptr<ShareGrouper>> groupers(shares.size());
    shares.run([&](Stream& rows, size_t share) {
      groupers[share] =
          std::make_unique<ShareGrouper>(group_, execution_, share, shares.memory_budget());
      groupers[share]->consume(rows);
    });
    std::vector<Sorter> sorters;
    for (const auto& grouper : groupers) {
      note(Counter::kSpilledBytes, grouper->overflow.spilled_bytes());
      tables_.push_back(std::move(grouper->table));
      sorters.push_back(std::move(grouper->overflow));
    }
    has_overflow_ = overflow_.emplace(std::move(sorters)).next();
  }

  void prefetch_later_shares(size_t wanted) const {
    const GroupTable& table = tables_[share_];
    const size_t end = std::min(table.size(), next_group_ + wanted);
    for (const GroupTable& later : std::span(tables_).subspan(share_ + 1)) {
      for (const auto prefetch : {&GroupTable::prefetch_slot, &GroupTable::prefetch_key}) {
        for (uint32_t group = next_group_; group < end; ++group) {
          (later.*prefetch)(table.key(group));
        }
      }
    }
  }

  /// Folds what the tables of shares `first` to `last - 1` have of a group into it.
  void absorb_shares(GroupTable& table, uint32_t group, size_t first, size_t last) {
    for (size_t share = first; share < last; ++share) {
      if (const std::optional<uint32_t> found = tables_[share].find(table.key(group))) {
        table.absorb(group, tables_[share], *found);
      }
    }
  }

  /// Of ids that compare equal, such as 1 and 1.0, a group shows that of its first row.
  Value first_id(const Row& wrapped) const {
    for (size_t share = 0; share <= wrapped.id.value; ++share) {
      if (const std::optional<uint32_t> found = tables_[share].find(GroupKey(overflow_->key()))) {
        return tables_[share].id(*found);
      }
    }
    return wrapped.document.front().value;
  }

  /// Makes a group in `scratch` of everything that has the sorters' next key.
  uint32_t fold_overflow(GroupTable& scratch) {
    const uint32_t group = scratch.add(
        GroupKey(overflow_->key()), first_id(decode_row(overflow_->payload())), evaluator_.begin());
    size_t absorbed = 0;
    do {
      execution_.interrupt().check();
      const Row wrapped = decode_row(overflow_->payload());
      absorb_shares(scratch, group, absorbed, wrapped.id.value + 1);
      absorbed = wrapped.id.value + 1;
      scratch.accumulate(group, wrapped.document.at(1).as_view(), evaluator_.begin(wrapped));
      has_overflow_ = overflow_->next();
    } while (has_overflow_ && overflow_->key() == scratch.key(group).bytes);
    absorb_shares(scratch, group, absorbed, tables_.size());
    return group;
  }

  void emit(GroupTable& table, uint32_t group, Batch& batch) {
    builder_.clear();
    table.write(group, evaluator_.begin(), builder_);
    batch.rows.push_back({builder_.finish(batch.arena)});
  }

  const GroupStage& group_;
  Evaluator evaluator_;
  bson::Builder builder_;
  std::vector<GroupTable> tables_;
  std::optional<SortedMerge> overflow_;
  bool has_overflow_ = false;
  size_t share_ = 0;
  uint32_t next_group_ = 0;
};

/// In a key of one field, as in a plain one, missing groups with null. With more fields it does
/// not.
expr::ExpressionPointer parse_key(Value key, const expr::Scope& scope) {
  if (key.is_document() && key.as_view().count() == 1 &&
      !key.as_view().front().name.starts_with('$')) {
    const auto [name, value] = key.as_view().front();
    bson::Builder guarded;
    guarded.open_document(name)
        .open_array("$ifNull")
        .push(value)
        .push(Value::null())
        .close()
        .close();
    key = guarded.finish(*scope.arena);
  }
  return expr::parse_expression(key, scope);
}

}  // namespace

std::vector<GroupField> parse_group_fields(bson::View fields, const expr::Scope& scope) {
  std::vector<GroupField> parsed;
  for (const auto& [name, value] : fields) {
    if (name == "_id") {
      continue;
    }
    if (name.empty() || name.starts_with('$') || name.contains('.')) {
      fail(Code{40235}, "the field '{}' of a group cannot be empty, start with '$' or hold a '.'",
           name);
    }
    if (!value.is_document() || value.as_view().count() != 1 ||
        !value.as_view().front().name.starts_with('$')) {
      fail(Code{40234}, "the field '{}' must be one accumulator, such as {{$sum: 1}}", name);
    }
    parsed.push_back({name, expr::parse_accumulator(value.as_view().front(), scope)});
  }
  return parsed;
}

StreamPointer GroupStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<GroupStream>(*this, execution, std::move(input));
}

void GroupStage::add_needs(expr::Dependencies& needed) const {
  forget_fields(needed);
  key_->add_dependencies(needed);
  for (const GroupField& field : fields_) {
    field.accumulator->add_dependencies(needed);
  }
}

double GroupStage::estimate_rows(double input_rows) const {
  return key_->constant() ? std::min(input_rows, 1.0) : std::sqrt(input_rows);
}

void parse_group(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  if (!stage.value.is_document() || !stage.value.as_view().contains("_id")) {
    fail(Code{15955}, "$group takes an object with an _id");
  }
  const bson::View fields = stage.value.as_view();
  pipeline.push_back(std::make_shared<GroupStage>(
      stage.value, parse_key(fields["_id"], parsing.scope),
      parse_group_fields(fields, parsing.scope), parsing.scope.collator));
}

}  // namespace sheaf::query
