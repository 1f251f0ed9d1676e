#include "durability/faulty_disk.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <span>
#include <utility>

namespace sheaf::test {
namespace {

using Kind = FaultyDisk::Call::Kind;

constexpr size_t kSectorBytes = 512;

std::atomic<FaultyDisk*> installed = nullptr;

}  // namespace

FaultyDisk::FaultyDisk(const std::string& directory)
    : directory_(std::filesystem::canonical(directory)) {
  installed = this;
}

FaultyDisk::~FaultyDisk() {
  installed = nullptr;
}

int FaultyDisk::intercept(int descriptor, Call call) {
  FaultyDisk* const disk = installed;
  std::error_code unnamed;
  call.path = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), unnamed);
  if (disk == nullptr || !call.path.starts_with(disk->directory_)) {
    return 0;
  }
  const std::lock_guard lock(disk->mutex_);
  if (disk->failure_ && disk->failure_->first == disk->calls_.size()) {
    return std::exchange(disk->failure_, std::nullopt)->second;
  }
  if (call.kind == Kind::kWrite && (fcntl(descriptor, F_GETFL) & O_DSYNC) != 0) {
    call.kind = Kind::kWriteThrough;
  }
  disk->calls_.push_back(std::move(call));
  return 0;
}

std::optional<std::string> FaultyDisk::after_power_cut(const std::string& path, size_t count,
                                                       Random& random) const {
  const std::string file = std::filesystem::canonical(path);
  bool has_name = random.one_in(2);
  size_t synced = 0;
  for (size_t number = 0; number < count; ++number) {
    if (calls_[number].kind == Kind::kSync) {
      has_name |= calls_[number].path == directory_;
      synced = calls_[number].path == file ? number : synced;
    }
  }
  // Sometimes nearly everything has reached the disk, and sometimes nearly nothing.
  const uint64_t percent_kept = random.below(101);
  std::string image;
  for (size_t number = 0; number < count; ++number) {
    const Call& call = calls_[number];
    // The power may go while the last call is still under way.
    const bool certain =
        number < synced || (call.kind == Kind::kWriteThrough && number + 1 < count);
    const size_t step = certain ? call.bytes.size() : kSectorBytes;
    for (size_t offset = 0; offset < call.bytes.size() && call.path == file; offset += step) {
      if (certain || random.below(100) < percent_kept) {
        const std::string_view piece = std::string_view(call.bytes).substr(offset, step);
        image.resize(std::max(image.size(), call.position + offset + piece.size()));
        piece.copy(image.data() + call.position + offset, piece.size());
      }
    }
  }
  return has_name ? std::optional(image) : std::nullopt;
}

namespace {

/// Says whether the call may go ahead, and sets `errno` if not.
bool admit(int descriptor, Kind kind, off_t position, std::span<const iovec> pieces) {
  if (installed == nullptr) {
    return true;
  }
  FaultyDisk::Call call{kind, {}, static_cast<uint64_t>(position), {}};
  for (const iovec& piece : pieces) {
    call.bytes.append(static_cast<const char*>(piece.iov_base), piece.iov_len);
  }
  errno = FaultyDisk::intercept(descriptor, std::move(call));
  return errno == 0;
}

}  // namespace
}  // namespace sheaf::test

using sheaf::test::admit;
using sheaf::test::Kind;

#pragma GCC visibility push(default)
extern "C" {

// LMDB calls this by one of two names, and with large files on, the system's header hides one.
ssize_t plain_pwrite(int descriptor, const void* bytes, size_t size, off_t position) asm("pwrite");
ssize_t plain_pwrite(int descriptor, const void* bytes, size_t size, off_t position) {
  return pwrite64(descriptor, bytes, size, position);
}

ssize_t pwrite64(int descriptor, const void* bytes, size_t size, off64_t position) {
  const iovec piece{const_cast<void*>(bytes), size};
  return admit(descriptor, Kind::kWrite, position, {&piece, 1})
             ? syscall(SYS_pwrite64, descriptor, bytes, size, position)
             : -1;
}

ssize_t writev(int descriptor, const iovec* pieces, int count) {
  return admit(descriptor, Kind::kWrite, lseek(descriptor, 0, SEEK_CUR), std::span(pieces, count))
             ? syscall(SYS_writev, descriptor, pieces, count)
             : -1;
}

// The simulation needs to know of a sync, and has no use for the wait.
int fsync(int descriptor) {
  return admit(descriptor, Kind::kSync, 0, {}) ? 0 : -1;
}

int fdatasync(int descriptor) {
  return fsync(descriptor);
}
}
#pragma GCC visibility pop
