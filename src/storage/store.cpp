#include "storage/store.h"

#include "storage/environment.h"

namespace sheaf::storage {

Store::Store(std::string path, bool durable) : path_(std::move(path)), durable_(durable) {
  environment(DataFile::IfAbsent::kGiveNothing);
}

Environment* Store::environment(DataFile::IfAbsent if_absent) {
  if (environment_ == nullptr) [[unlikely]] {
    const std::lock_guard lock(opening_mutex_);
    std::optional<DataFile> file = owner_ ? std::nullopt : DataFile::open(path_, if_absent);
    if (file && (file->size() > 0 || if_absent == DataFile::IfAbsent::kCreate)) {
      owner_ = Environment::open(std::move(*file), durable_);
      environment_ = owner_.get();
    }
  }
  return environment_;
}

Transaction Store::begin(Transaction::Mode mode) {
  Environment* opened = environment(DataFile::IfAbsent::kGiveNothing);
  return opened != nullptr ? Transaction(*opened, mode) : Transaction(mode);
}

void Store::write(Write write, WriteSize size) {
  environment(DataFile::IfAbsent::kCreate)->write_queue().run(write, size);
}

bool Store::is_writable() {
  return !exists() || environment_.load()->is_writable();
}

const DataFile& Store::file() {
  return environment(DataFile::IfAbsent::kCreate)->file();
}

}  // namespace sheaf::storage
