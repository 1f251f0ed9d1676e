// Times the look-up of one document by `_id`: through the library in this process, and through
// MongoDB's C driver on a server. Each side reads the same documents in the same order.

#include <fmt/core.h>
#include <mongoc/mongoc.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "sheaf/store.h"

namespace {

using sheaf::Document;

constexpr const char* kUsage =
    "usage: sheaf-in-process STORE mongodb://ADDRESS DATABASE COLLECTION\n"
    "Both sides must already have the collection, with the same `_id`s or in the same order.";
constexpr int kSampledIds = 100'000;
constexpr size_t kLookups = 10'000;
constexpr int kRounds = 5;

/// One side of the comparison. A look-up gives the size of the document, or 0 if there is none.
struct Side {
  std::vector<Document> filters;
  std::function<size_t(const Document&)> look_up;
};

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

/// Visits the results of a find on the server.
void find_on_server(mongoc_collection_t* collection, const Document& filter,
                    const Document& options, auto visit) {
  const auto borrow = [](bson_t& target, const Document& source) {
    bson_init_static(&target, reinterpret_cast<const uint8_t*>(source.bson().data()),
                     source.bson().size());
  };
  bson_t driver_filter;
  bson_t driver_options;
  borrow(driver_filter, filter);
  borrow(driver_options, options);
  const Owned<mongoc_cursor_t> cursor(
      mongoc_collection_find_with_opts(collection, &driver_filter, &driver_options, nullptr),
      mongoc_cursor_destroy);
  for (const bson_t* found = nullptr; mongoc_cursor_next(cursor.get(), &found);) {
    visit(std::string_view(reinterpret_cast<const char*>(bson_get_data(found)), found->len));
  }
  if (bson_error_t error; mongoc_cursor_error(cursor.get(), &error)) {
    throw std::runtime_error(error.message);
  }
}

Document first_ids() {
  return {{"projection", Document{{"_id", 1}}},
          {"hint", Document{{"$natural", 1}}},
          {"limit", int64_t{kSampledIds}}};
}

Side library_side(const sheaf::Collection& collection) {
  Side side{.look_up = [&collection](const Document& filter) {
    const std::optional<Document> found = collection.find_one(filter);
    return found ? found->bson().size() : 0;
  }};
  for (const sheaf::Value id : collection.find({}, first_ids())) {
    side.filters.push_back(Document::from_bson(id.as_bson()));
  }
  return side;
}

Side driver_side(mongoc_collection_t* collection) {
  const Document just_one{{"limit", int64_t{1}}, {"singleBatch", true}};
  Side side{.look_up = [collection, just_one](const Document& filter) {
    size_t size = 0;
    find_on_server(collection, filter, just_one,
                   [&](std::string_view found) { size = found.size(); });
    return size;
  }};
  find_on_server(collection, {}, first_ids(),
                 [&](std::string_view id) { side.filters.push_back(Document::from_bson(id)); });
  return side;
}

double microseconds_for_each(const Side& side, int round) {
  std::mt19937 random(round);
  const auto start = std::chrono::steady_clock::now();
  for (size_t lookup = 0; lookup < kLookups; ++lookup) {
    if (side.look_up(side.filters[random() % side.filters.size()]) == 0) {
      throw std::runtime_error("a look-up found nothing");
    }
  }
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
             .count() /
         kLookups;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void compare(const Side& library, const Side& driver) {
  if (library.filters.empty() || library.filters.size() != driver.filters.size()) {
    throw std::runtime_error(kUsage);
  }
  std::vector<double> library_times;
  std::vector<double> driver_times;
  for (int round = 0; round < kRounds; ++round) {
    library_times.push_back(microseconds_for_each(library, round));
    driver_times.push_back(microseconds_for_each(driver, round));
  }
  const double ours = median(library_times);
  const double theirs = median(driver_times);
  fmt::print(
      R"({{"lookups":{},"rounds":{},"sheaf_microseconds":{:.3f},"mongod_microseconds":{:.3f},"speedup":{:.1f}}})"
      "\n",
      kLookups, kRounds, ours, theirs, theirs / ours);
}

}  // namespace

int main(int count, char** words) try {
  mongoc_init();
  const Owned<mongoc_client_t> client(count == 5 ? mongoc_client_new(words[2]) : nullptr,
                                      mongoc_client_destroy);
  if (client == nullptr) {
    throw std::runtime_error(kUsage);
  }
  const Owned<mongoc_collection_t> remote(
      mongoc_client_get_collection(client.get(), words[3], words[4]), mongoc_collection_destroy);
  const sheaf::Collection local =
      sheaf::Session(sheaf::Store(words[1])).collection(words[3], words[4]);
  compare(library_side(local), driver_side(remote.get()));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
