#include "storage/data_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <climits>
#include <random>

#include "base/bytes.h"
#include "base/error.h"

namespace sheaf::storage {
namespace {

/// Every opener locks this byte for reading. A claim locks the byte at its token.
constexpr off_t kPresenceByte = 0;

struct flock byte_lock(short type, off_t position) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = position, .l_len = 1};
}

void lock_byte(const Descriptor& file, off_t position, const std::string& path) {
  struct flock lock = byte_lock(F_RDLCK, position);
  if (fcntl(file.get(), F_OFD_SETLKW, &lock) != 0) {
    fail_with_errno("lock", path);
  }
}

bool is_locked_elsewhere(const Descriptor& file, off_t position, const std::string& path) {
  struct flock lock = byte_lock(F_WRLCK, position);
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

/// The page size that the LMDB header at `position` states, or nothing if there is no such header.
std::optional<uint32_t> read_page_size(const Descriptor& file, off_t position) {
  constexpr uint32_t kMagic = 0xBEEFC0DE;
  char header[44];
  if (pread(file.get(), header, sizeof header, position) != sizeof header ||
      load<uint32_t>(header + 16) != kMagic || load<uint32_t>(header + 20) != 1) {
    return std::nullopt;
  }
  return load<uint32_t>(header + 40);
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

uint64_t DataFile::size() const {
  return status_of(file_, path_).st_size;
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
  if (flock(file.get(), LOCK_EX) != 0) {
    fail_with_errno("lock", path_);
  }
  return file;
}

void DataFile::check_header() const {
  if (size() == 0) {
    return;
  }
  const std::optional<uint32_t> page_size = read_page_size(file_, 0);
  if (!page_size) {
    fail(Code::kUnsupportedFormat, "{} is not a Sheaf store, or its header is damaged", path_);
  }
  if (!std::has_single_bit(*page_size) || *page_size < 512 || *page_size > 65536 ||
      size() < uint64_t{2} * *page_size || read_page_size(file_, *page_size) != page_size) {
    fail(Code::kDataCorruptionDetected, "{} is truncated, or its header is damaged", path_);
  }
}

bool DataFile::is_alone() const {
  return !is_locked_elsewhere(file_, kPresenceByte, path_);
}

Claim DataFile::claim() const {
  std::random_device entropy;
  Claim claim{std::uniform_int_distribution<int64_t>(1, int64_t{1} << 62)(entropy), reopen()};
  lock_byte(claim.lock, claim.token, path_);
  return claim;
}

bool DataFile::is_claimed(int64_t token) const {
  return is_locked_elsewhere(file_, token, path_);
}

}  // namespace sheaf::storage
