#include "storage/copy.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>

#include "storage/environment.h"
#include "storage/file_check.h"
#include "storage/record_cursor.h"

namespace sheaf::storage {
namespace {

constexpr size_t kRecordsPerCheck = 64;

/// A file on its way to the name `target`, removed unless it gets there. Its own name is always the
/// same, so that the next attempt takes over what a killed one has left.
class PartialFile {
 public:
  explicit PartialFile(std::string target)
      : target_(std::move(target)),
        path_(target_ + ".sheaf-partial"),
        file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)) {
    if (!file_) {
      fail_with_errno("create", target_);
    }
    struct stat named{};
    if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 || stat(path_.c_str(), &named) != 0 ||
        named.st_ino != status().st_ino || named.st_nlink != 1) {
      fail(Code::kFileAlreadyOpen, "another program is writing {}", path_);
    }
  }
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile() {
    if (!published_) {
      unlink(path_.c_str());
    }
  }

  /// Returns the size of the copy.
  uint64_t fill_from(Store& store) {
    Environment& environment = store.environment();
    if (ftruncate(file_.get(), 0) != 0) {
      fail_with_errno("write to", path_);
    }
    check(mdb_env_copyfd2(environment.handle(), file_.get(), MDB_CP_COMPACT));
    return status().st_size;
  }

  void take_permissions(const struct stat& model) {
    if (fchown(file_.get(), model.st_uid, model.st_gid) != 0 ||
        fchmod(file_.get(), model.st_mode & ALLPERMS) != 0) {
      fail_with_errno("keep the owner and the permissions of", target_);
    }
  }

  /// `flags` are those of `renameat2`, which some file systems lack.
  void publish(unsigned flags) {
    if (fsync(file_.get()) != 0 ||
        (renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, target_.c_str(), flags) != 0 &&
         (errno != EINVAL || rename(path_.c_str(), target_.c_str()) != 0))) {
      fail_with_errno("write", target_);
    }
    published_ = true;
    // An opener of the new name takes the same lock.
    file_ = Descriptor();
    sync_parent_directory(target_);
  }

 private:
  struct stat status() const {
    struct stat own{};
    fstat(file_.get(), &own);
    return own;
  }

  std::string target_;
  std::string path_;
  Descriptor file_;
  bool published_ = false;
};

void refuse_damage(Store& store) {
  const uint32_t table_count = store.environment().pool_size(Pool::kRecords);
  const Transaction snapshot = store.read();
  FileCheck pages(store.file());
  pages.finish();
  if (!pages.faults().empty()) {
    fail(Code::kDataCorruptionDetected, "{} is damaged: {}; run `sheaf check`", store.path(),
         pages.faults().front());
  }
  for (uint32_t slot = 0; slot < table_count; ++slot) {
    RecordCursor cursor(snapshot, {slot});
    std::array<Record, kRecordsPerCheck> records;
    for (RecordRange range; !range.empty();) {
      std::ranges::for_each(std::span(records).first(cursor.read(range, records)),
                            &Record::verified_payload);
    }
  }
}

}  // namespace

uint64_t back_up(Store& store, const std::string& target) {
  if (struct stat existing{}; lstat(target.c_str(), &existing) == 0) {
    fail(Code::kIllegalOperation, "{} exists already; a backup needs a new name", target);
  }
  refuse_damage(store);
  PartialFile copy(target);
  const uint64_t size = copy.fill_from(store);
  copy.publish(RENAME_NOREPLACE);
  return size;
}

uint64_t compact(const std::string& path) {
  std::optional<Store> store(std::in_place, path, true);
  if (!store->is_writable()) {
    fail(Code::kIllegalOperation, "cannot compact {}: the file or its folder is read-only", path);
  }
  const Descriptor alone = store->file().exclude_others();
  refuse_damage(*store);
  PartialFile copy(store->file().path());
  const uint64_t size = copy.fill_from(*store);
  copy.take_permissions(store->file().status());
  store.reset();  // The next opener must find the lock file unused, to start it afresh.
  copy.publish(0);
  return size;
}

}  // namespace sheaf::storage
