#include "storage/data_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <random>

#include "base/error.h"
#include "base/limits.h"

namespace sheaf::storage {
namespace {

// Locks on bytes of the data file are messages between processes; they guard no contents.
/// Every opener locks this byte for reading. A claim locks the byte at its token.
constexpr off_t kPresenceByte = 0;
constexpr off_t kLargestToken = off_t{1} << 62;
/// Whoever has a lock file mapped locks one of these bytes, chosen by that file's inode.
constexpr off_t kMappedBytes = kLargestToken + 1;
constexpr off_t kMappedByteCount = off_t{1} << 61;

constexpr const char* kLockSuffix = "-lock";
/// LMDB's header, and a cache line for each reader.
constexpr off_t kLockFileBytes = 128 + 64 * off_t{limits::kSnapshots};

struct flock byte_lock(short type, off_t position, off_t count = 1) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = position, .l_len = count};
}

void lock_byte(const Descriptor& file, off_t position, const std::string& path) {
  struct flock lock = byte_lock(F_RDLCK, position);
  if (TEMP_FAILURE_RETRY(fcntl(file.get(), F_OFD_SETLKW, &lock)) != 0) {
    fail_with_errno("lock", path);
  }
}

bool is_locked_elsewhere(const Descriptor& file, off_t position, const std::string& path,
                         off_t count = 1) {
  struct flock lock = byte_lock(F_WRLCK, position, count);
  if (fcntl(file.get(), F_OFD_GETLK, &lock) != 0) {
    fail_with_errno("examine the locks on", path);
  }
  return lock.l_type != F_UNLCK;
}

struct stat status_of(const Descriptor& file, const std::string& path) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) {
    fail_with_errno("examine", path);
  }
  return status;
}

}  // namespace

std::optional<DataFile> DataFile::open(const std::string& path, IfAbsent if_absent) {
  const bool create = if_absent == IfAbsent::kCreate;
  DataFile opened;
  opened.file_ =
      Descriptor(::open(path.c_str(), O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), 0600));
  opened.writable_ = static_cast<bool>(opened.file_);
  if (!opened.file_ && (errno == EACCES || errno == EROFS || errno == EPERM) &&
      access(path.c_str(), F_OK) == 0) {
    opened.file_ = Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  }
  if (!opened.file_ && errno == ENOENT && !create) {
    return std::nullopt;
  }
  char real_path[PATH_MAX];
  if (!opened.file_ || realpath(path.c_str(), real_path) == nullptr) {
    fail_with_errno("open the store", path);
  }
  opened.path_ = real_path;
  lock_byte(opened.file_, kPresenceByte, path);
  const struct stat status = status_of(opened.file_, path);
  if (!S_ISREG(status.st_mode)) {
    fail(Code::kUnsupportedFormat, "{} is not a Sheaf store: it is no regular file", path);
  }
  if (status.st_nlink > 1) {
    fail(Code::kIllegalOperation,
         "{} has a second hard link, through which it could be corrupted; remove one", path);
  }
  if (status.st_nlink == 0) {
    return open(path, if_absent);  // It was replaced while this process waited for the lock.
  }
  opened.identity_ = {status.st_dev, status.st_ino};
  return opened;
}

struct stat DataFile::status() const {
  return status_of(file_, path_);
}

uint64_t DataFile::size() const {
  return status().st_size;
}

std::string DataFile::read(uint64_t position, size_t size) const {
  std::string bytes(size, '\0');
  const ssize_t count = pread(file_.get(), bytes.data(), size, static_cast<off_t>(position));
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

Descriptor DataFile::reopen() const {
  Descriptor file(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) {
    fail_with_errno("open the store", path_);
  }
  return file;
}

Descriptor DataFile::lock_for_opening() const {
  Descriptor file = reopen();
  if (TEMP_FAILURE_RETRY(flock(file.get(), LOCK_EX)) != 0) {
    fail_with_errno("lock", path_);
  }
  return file;
}

bool DataFile::is_mapped_elsewhere() const {
  return is_locked_elsewhere(file_, kMappedBytes, path_, kMappedByteCount);
}

int DataFile::prepare_lock_file() const {
  const std::string path = path_ + kLockSuffix;
  // Whoever may write the store must be able to write its lock file.
  const mode_t mode = (status().st_mode & 0666) | 0600;
  const auto open_lock_file = [&] {
    return Descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, mode));
  };
  Descriptor lock_file = open_lock_file();
  if (lock_file && is_locked_elsewhere(lock_file, 0, path)) {
    // It serves a store that had this name before, and whose users are still running.
    lock_file = unlink(path.c_str()) == 0 ? open_lock_file() : Descriptor();
  }
  return lock_file ? posix_fallocate(lock_file.get(), 0, kLockFileBytes) : errno;
}

void DataFile::join_lock_file() const {
  struct stat lock_file{};
  if (stat((path_ + kLockSuffix).c_str(), &lock_file) != 0) {
    fail_with_errno("examine the lock file of", path_);
  }
  const off_t own = kMappedBytes + static_cast<off_t>(lock_file.st_ino % kMappedByteCount);
  if (is_mapped_elsewhere() && !is_locked_elsewhere(file_, own, path_)) {
    fail(Code::kIllegalOperation,
         "{0} is open in a program that does not share {0}{1}: one of the two was moved, deleted "
         "or mounted alone; close that program first",
         path_, kLockSuffix);
  }
  lock_byte(file_, own, path_);
}

bool DataFile::is_deleted() const {
  return status().st_nlink == 0;
}

Descriptor DataFile::exclude_others() const {
  struct flock lock = byte_lock(F_WRLCK, kPresenceByte);
  if (fcntl(file_.get(), F_OFD_SETLK, &lock) != 0) {
    fail(Code::kFileAlreadyOpen, "{} is open in another program; close that first", path_);
  }
  // The lock lasts as long as any copy of the descriptor.
  Descriptor copy(fcntl(file_.get(), F_DUPFD_CLOEXEC, 0));
  if (!copy) {
    fail_with_errno("lock", path_);
  }
  return copy;
}

bool DataFile::is_alone() const {
  return !is_locked_elsewhere(file_, kPresenceByte, path_);
}

Claim DataFile::claim() const {
  std::random_device entropy;
  Claim claim{std::uniform_int_distribution<int64_t>(1, kLargestToken)(entropy), reopen()};
  lock_byte(claim.lock, claim.token, path_);
  return claim;
}

bool DataFile::is_claimed(int64_t token) const {
  return is_locked_elsewhere(file_, token, path_);
}

}  // namespace sheaf::storage
