#include "catalog/writer.h"

#include <algorithm>

#include "base/limits.h"
#include "bson/validate.h"
#include "catalog/change_log.h"
#include "catalog/expiry.h"
#include "expr/validation_report.h"

namespace sheaf::catalog {
namespace {

using bson::Type;
using bson::Value;
using storage::RecordId;

void check_limits(bson::View document) {
  if (document.size() > limits::kDocumentBytes) {
    fail(Code::kBSONObjectTooLarge, "a document may have at most {} bytes (16 MB), and this has {}",
         limits::kDocumentBytes, document.size());
  }
  if (bson::is_deeper_than(document, limits::kDocumentDepth)) {
    fail(Code::kOverflow, "a document may be nested at most {} levels deep",
         limits::kDocumentDepth);
  }
}

void check_id(Value id) {
  if (id.is_array() || id.is(Type::kRegex) || id.is(Type::kUndefined)) {
    fail(Code::kInvalidIdField, "The '_id' value cannot be of type {}", type_name(id.type()));
  }
  if (!id.is_document()) {
    return;
  }
  for (const auto& [name, value] : id.as_view()) {
    if (name.starts_with('$') && name != "$ref" && name != "$id" && name != "$db") {
      fail(Code::kDollarPrefixedFieldName, "_id fields may not contain '$'-prefixed fields: {}",
           name);
    }
  }
}

}  // namespace

CollectionPointer WriteTarget::open_or_create(const Name& name) const {
  CollectionPointer collection = catalog.find(transaction, name);
  if (!collection) {
    return create(name, {});
  }
  refuse_view(*collection);
  return collection;
}

CollectionPointer WriteTarget::create(const Name& name, bson::View options) const {
  CollectionPointer collection = catalog.create(transaction, name, options);
  if (log != nullptr) {
    log->note_creation(*collection);
  }
  return collection;
}

bson::View prepare_for_insert(bson::View document, bson::Builder& scratch) {
  const Value id = document["_id"];
  check_id(id);
  if (id.is_missing()) {
    scratch.clear();
    document = scratch.append("_id", bson::ObjectId::generate()).append_all(document).view();
  } else if (document.front().name != "_id") {
    scratch.clear();
    scratch.append("_id", id);
    for (const bson::Field field : document) {
      scratch.append(field.name, field.name != "_id" ? field.value : Value());
    }
    document = scratch.view();
  }
  check_limits(document);
  return document;
}

Writer::Writer(WriteTarget target, CollectionPointer collection, Options options)
    : target_(target),
      collection_(std::move(collection)),
      options_(options),
      records_(target_.transaction, collection_->documents()) {
  for (const CollectionIndex& index : collection_->indexes()) {
    if (!index.is_ready()) {
      build_notes_.emplace_back(target_.transaction, index.definition->build->changes);
    } else if (index.is_stale) {
      fail(Code::kIllegalOperation,
           "the index {} of {} was built with other language libraries; close other programs that "
           "use the store and open it again, which rebuilds it",
           index.spec().name, collection_->name().full());
    } else {
      updates_.emplace_back(target_.transaction, index);
    }
  }
}

Counters& Writer::counters() {
  if (!counters_) {
    counters_ = Counters::load(target_.transaction, collection_->definition().uuid);
  }
  return *counters_;
}

RecordId& Writer::next_id() {
  if (!next_id_) {
    const std::optional<storage::Record> last = records_.first({}, storage::Order::kBackward);
    next_id_ = std::max(counters().least_free_id, last ? last->id + 1 : RecordId());
  }
  return *next_id_;
}

std::optional<bson::View> Writer::read(RecordId id) {
  const std::optional<storage::Record> record = records_.find(id);
  return record ? std::optional(bson::View(record->verified_payload().data())) : std::nullopt;
}

std::optional<uint32_t> Writer::version_of(RecordId id) {
  const std::optional<storage::Record> record = records_.find(id);
  return record ? std::optional(record->version()) : std::nullopt;
}

RecordId Writer::insert(bson::View document) {
  const RecordId id = next_id();
  change(id, document, true);
  next_id() = id + 1;
  enforce_cap();
  return id;
}

void Writer::replace(RecordId id, bson::View document) {
  check_limits(document);
  change(id, document, false);
}

void Writer::remove(RecordId id) {
  // The next id is found from the last record, so only the loss of that one has to be remembered.
  if (id + 1 == next_id() || counters_changed_) {
    counters().least_free_id = next_id();
    counters_changed_ = true;
  }
  change(id, std::nullopt, false);
}

void Writer::change(RecordId id, std::optional<bson::View> after, bool is_new) {
  const std::optional<storage::Record> record =
      is_new ? std::nullopt : std::optional(records_.get(id));
  const auto before =
      record ? std::optional(bson::View(record->verified_payload().data())) : std::nullopt;
  const auto version = record ? std::optional(record->version()) : std::nullopt;
  const int64_t growth = int64_t{after ? after->size() : 0} - (before ? before->size() : 0);
  if (after) {
    validate(before, *after);
  }
  for (IndexUpdate& update : updates_) {
    update.prepare(before, after);
  }
  if (const std::optional<RecordId> expired = after ? find_expired_holder(*after) : std::nullopt) {
    remove(*expired);
    change(id, after, is_new);
    return;
  }
  if (target_.log != nullptr) {
    target_.log->note_change(*collection_, id, version, after);
  }

  if (!after) {
    records_.erase(id);
  } else if (is_new) {
    records_.append(id, after->bytes());
  } else {
    records_.put(id, *version + 1, after->bytes());
  }
  for (IndexUpdate& update : updates_) {
    is_new ? update.apply_to_new(id) : update.apply(id);
    note_arrays(update);
  }
  for (storage::RecordCursor& notes : build_notes_) {
    notes.put(id, 0, {});
  }
  if (collection_->options().cap) {
    counters().bytes += growth;
    counters_changed_ = true;
  }
  collection_->activity().documents_written.fetch_add(1, std::memory_order_relaxed);
}

void Writer::validate(std::optional<bson::View> before, bson::View after) {
  const CollectionOptions& options = collection_->options();
  if (!options.validator || !options_.validate) {
    return;
  }
  arena_.clear();
  expr::Context context{.arena = &arena_};
  if (options.validator->matches(after, context) ||
      (before && options.validates_moderately && !options.validator->matches(*before, context))) {
    return;
  }
  bson::Builder details;
  details.open_document("errInfo").append("failingDocumentId", after["_id"]);
  expr::explain_failure(*options.validator, after, details.open_document("details"));
  details.close().close();
  throw Error(Code::kDocumentValidationFailure, "Document failed validation",
              std::string(details.view().bytes()));
}

bool Writer::has_expired(RecordId id) {
  arena_.clear();
  const expr::FilterPointer alive =
      unexpired_filter(target_.transaction, *collection_, target_.now, arena_);
  expr::Context context{.arena = &arena_};
  return alive && !alive->matches(bson::View(records_.get(id).verified_payload().data()), context);
}

std::optional<RecordId> Writer::find_expired_holder(bson::View document) {
  std::optional<RecordId> expired;
  for (IndexUpdate& update : updates_) {
    if (!update.index().is_unique()) {
      continue;
    }
    update.for_each_collision([&](std::string_view key, RecordId holder) {
      if (has_expired(holder)) {
        expired = holder;
      } else if (options_.defer_uniqueness) {
        deferred_keys_.emplace_back(&update, key);
      } else {
        throw duplicate_key_error(collection_->name(), update.index(), document, key);
      }
    });
  }
  return expired;
}

bool Writer::is_still_unique() {
  return std::ranges::none_of(deferred_keys_, [](const auto& deferred) {
    return deferred.first->is_repeated(deferred.second);
  });
}

void Writer::note_arrays(const IndexUpdate& update) {
  const std::span<const std::string_view> paths = update.new_keys().array_paths();
  const auto is_known = [&](std::string_view path) {
    return std::ranges::binary_search(update.index().state().array_paths, path);
  };
  if (std::ranges::all_of(paths, is_known) || is_known(index::IndexState::kAnyPath)) {
    return;
  }
  if (!changed_definition_) {
    changed_definition_ = collection_->definition();
  }
  changed_definition_->index_with_id(update.index().definition->id)->note_arrays(paths);
}

void Writer::enforce_cap() {
  const std::optional<CollectionOptions::Cap>& cap = collection_->options().cap;
  if (!cap) {
    return;
  }
  for (uint64_t count = target_.transaction.size_of(collection_->documents()).entries;
       count > 1 &&
       (counters().bytes > cap->bytes || (cap->documents > 0 && count > cap->documents));
       --count) {
    remove(records_.first({})->id);
  }
}

void Writer::finish() {
  for (IndexUpdate& update : updates_) {
    update.flush();
  }
  if (counters_changed_) {
    counters_->save(target_.transaction, collection_->definition().uuid);
  }
  if (changed_definition_) {
    target_.catalog.save(target_.transaction, collection_->name(), *changed_definition_);
  }
}

}  // namespace sheaf::catalog
