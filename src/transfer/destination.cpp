#include "transfer/destination.h"

#include <algorithm>

#include "base/file.h"
#include "base/limits.h"
#include "bson/options.h"
#include "expr/path.h"
#include "transfer/batch.h"
#include "transfer/schema.h"

namespace sheaf::transfer {
namespace {

using bson::Value;
using commands::LoadOptions;
using commands::LoadResult;

/// A command holds this much, or one larger document.
constexpr size_t kCommandBytes = 4 * limits::kMebibyte;

/// A server puts the time in place of one, unless it is given an option that older servers refuse.
bool has_empty_timestamp(bson::View document) {
  return std::ranges::any_of(
      document, [](bson::Field field) { return field.value.is_identical_to(Value::timestamp(0)); });
}

class StoreDestination : public Destination {
 public:
  StoreDestination(commands::Engine& engine, LoadOptions options)
      : load_(engine, std::move(options)) {}

  void add(std::span<const bson::View> documents) override { load_.add(documents); }
  LoadResult commit() override { return load_.commit(); }

 private:
  commands::BulkLoad load_;
};

/// Writes as the documents come, so it is only used behind a WaitingDestination.
class ServerDestination : public Destination {
 public:
  ServerDestination(client::Client& client, const DestinationOptions& options)
      : client_(client), options_(options.load), write_concern_(options.write_concern) {
    for (const std::string& field : options_.match_fields) {
      match_paths_.emplace_back(field);
    }
  }

  void add(std::span<const bson::View> documents) override {
    for (const bson::View document : documents) {
      if (statements_.size() + document.size() > kCommandBytes ||
          ordinals_.size() == limits::kWriteBatchSize) {
        send();
      }
      has_empty_timestamp_ |= has_empty_timestamp(document);
      push_statement(document);
      ++added_;
    }
  }

  LoadResult commit() override {
    send();
    return std::move(result_);
  }

 private:
  using Mode = LoadOptions::Mode;

  void push_statement(bson::View document) {
    if (options_.mode == Mode::kInsert) {
      statements_.push(document);
      ordinals_.push_back(added_);
      return;
    }
    bson::Builder filter;
    if (!append_match(filter, document)) {
      if (options_.mode == Mode::kDelete) {
        return reject(added_, "it has none of the fields that say what to delete");
      }
      // A filter that nothing satisfies, so that the upsert inserts.
      filter.clear();
      filter.open_document("_id").append("$in", Value::array({})).close();
    }
    statements_.push_document().append("q", filter.view());
    if (options_.mode == Mode::kDelete) {
      statements_.append("limit", 1);
    } else if (options_.mode == Mode::kMerge) {
      statements_.open_document("u").append("$set", document).close().append("upsert", true);
    } else {
      statements_.append("u", document).append("upsert", true);
    }
    statements_.close();
    ordinals_.push_back(added_);
  }

  /// Says whether the document has any of the fields. `$eq` keeps a value from acting as an
  /// operator.
  bool append_match(bson::Builder& filter, bson::View document) const {
    bool has_any = false;
    for (const expr::Path& path : match_paths_) {
      const Value value = path.find_without_arrays(document);
      has_any |= value.is_present();
      filter.open_document(path.dotted())
          .append("$eq", value.is_present() ? value : Value::null())
          .close();
    }
    return has_any;
  }

  void send() {
    if (ordinals_.empty()) {
      return;
    }
    const bool inserts = options_.mode == Mode::kInsert;
    const bool deletes = options_.mode == Mode::kDelete;
    command_.clear();
    command_.append(inserts   ? "insert"
                    : deletes ? "delete"
                              : "update",
                    options_.collection)
        .append(inserts   ? "documents"
                : deletes ? "deletes"
                          : "updates",
                Value::array(statements_.view()))
        .append("ordered", options_.stop_on_error)
        .append("bypassDocumentValidation",
                options_.bypass_validation && !deletes ? Value(true) : Value())
        .append("bypassEmptyTsReplacement",
                std::exchange(has_empty_timestamp_, false) && !deletes ? Value(true) : Value())
        .append("writeConcern", write_concern_.view().empty() ? Value() : write_concern_);
    count_outcome(client_.run(options_.database, command_.view()));
    statements_.clear();
    ordinals_.clear();
  }

  void count_outcome(bson::View reply) {
    const Value errors = reply["writeErrors"];
    if (!errors.is_array() || options_.stop_on_error || reply.contains("writeConcernError")) {
      client::check_reply(reply);
    }
    const Value changed = reply[reply.contains("nModified") ? "nModified" : "n"];
    result_.applied += changed.to_exact_integer().value_or(0) +
                       (reply["upserted"].is_array() ? reply["upserted"].as_view().count() : 0);
    for (const bson::Field item : errors.is_array() ? errors.as_view() : bson::View()) {
      const bson::Options error = bson::Options::of(item.value, "a write error");
      reject(ordinals_.at(error.count("index").value_or(0)),
             error.string("errmsg").value_or("refused"));
    }
  }

  void reject(uint64_t ordinal, std::string_view reason) {
    if (result_.rejected++ < LoadResult::kListedRejections) {
      result_.rejections.push_back({ordinal, std::string(reason)});
    }
  }

  client::Client& client_;
  LoadOptions options_;
  bson::Document write_concern_;
  std::vector<expr::Path> match_paths_;
  bson::Builder statements_;
  bson::Builder command_;
  /// Of the document behind each statement.
  std::vector<uint64_t> ordinals_;
  bool has_empty_timestamp_ = false;
  uint64_t added_ = 0;
  LoadResult result_;
};

/// Keeps the documents in a temporary file, so that bad input is found before anything is touched.
class WaitingDestination : public Destination {
 public:
  WaitingDestination(client::Client& client, DestinationOptions options)
      : client_(client), options_(std::move(options)) {}

  void add(std::span<const bson::View> documents) override {
    packed_.clear();
    for (const bson::View document : documents) {
      packed_.append(document.bytes());
    }
    if (!packed_.empty()) {
      waiting_.append(packed_);
    }
  }

  LoadResult commit() override {
    waiting_.seal();
    if (std::exchange(options_.load.drop, false)) {
      drop_collection(client_, options_.load.database, options_.load.collection);
    }
    if (options_.prepare) {
      options_.prepare();
    }
    if (waiting_.size() == 0 && options_.prepare) {
      return {};
    }
    std::unique_ptr<Destination> destination;
    if (client_.engine() != nullptr) {
      destination = std::make_unique<StoreDestination>(*client_.engine(), options_.load);
    } else {
      destination = std::make_unique<ServerDestination>(client_, options_);
    }
    std::vector<bson::View> documents;
    for (std::string_view packed; waiting_.read(packed); documents.clear()) {
      unpack(packed, documents);
      destination->add(documents);
    }
    return destination->commit();
  }

 private:
  client::Client& client_;
  DestinationOptions options_;
  SpillFile waiting_;
  std::string packed_;
};

}  // namespace

std::unique_ptr<Destination> open_destination(client::Client& client, DestinationOptions options) {
  if (client.engine() != nullptr && !options.prepare) {
    return std::make_unique<StoreDestination>(*client.engine(), std::move(options.load));
  }
  return std::make_unique<WaitingDestination>(client, std::move(options));
}

}  // namespace sheaf::transfer
