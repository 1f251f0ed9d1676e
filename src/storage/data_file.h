#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "base/file.h"

namespace sheaf::storage {

/// Proof that some unfinished work has a living owner: a byte lock, which ends with its process.
struct Claim {
  int64_t token = 0;
  Descriptor lock;
};

/// The store's file as the operating system sees it: its one true path, its header and the locks
/// by which processes learn of each other. LMDB's own `-lock` file is never opened while this
/// process has it mapped, because closing it would drop LMDB's locks.
class DataFile {
 public:
  enum class IfAbsent { kCreate, kGiveNothing };

  /// Holds a shared lock for as long as it lives, which is how `is_alone` works elsewhere.
  static std::optional<DataFile> open(const std::string& path, IfAbsent if_absent);

  /// Without symbolic links: a second name would get a second lock file, and corrupt the store.
  const std::string& path() const { return path_; }
  std::pair<dev_t, ino_t> identity() const { return identity_; }
  bool is_writable() const { return writable_; }
  uint64_t size() const;
  struct stat status() const;

  /// Fewer bytes than `size` at the end of the file, and none where the disk fails.
  std::string read(uint64_t position, size_t size) const;

  /// Keeps other openers out while it lives. One that starts while another fails would begin at
  /// transaction 0 and lose committed data.
  Descriptor lock_for_opening() const;

  /// Whether a process has the store open in LMDB, and so may be writing.
  bool is_mapped_elsewhere() const;

  /// For the first opener: gives LMDB's lock file its disk space, without which touching it on a
  /// full disk is a SIGBUS. Returns 0 or an `errno`.
  int prepare_lock_file() const;

  /// Publishes which lock file this process has mapped, and throws if another process has mapped a
  /// different one. The two would overwrite each other's snapshots.
  void join_lock_file() const;

  /// Whether the file has lost its name, so that whatever is written to it is lost too.
  bool is_deleted() const;

  /// Makes other openers wait while it lives. Throws if the store is open elsewhere.
  Descriptor exclude_others() const;

  /// Whether no other process has the store open.
  bool is_alone() const;

  Claim claim() const;
  bool is_claimed(int64_t token) const;

 private:
  DataFile() = default;

  Descriptor reopen() const;

  Descriptor file_;
  std::string path_;
  std::pair<dev_t, ino_t> identity_;
  bool writable_ = false;
};

}  // namespace sheaf::storage
