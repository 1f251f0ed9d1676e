#pragma once

#include <sys/types.h>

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
/// by which processes learn of each other. LMDB's own `-lock` file is never touched.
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

  /// Keeps other openers out while it lives. One that starts while another fails would begin at
  /// transaction 0 and lose committed data.
  Descriptor lock_for_opening() const;

  /// Throws unless the file is empty or starts with two sane LMDB headers.
  void check_header() const;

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
