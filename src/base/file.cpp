#include "base/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "base/bytes.h"
#include "base/error.h"

namespace sheaf {
namespace {

constexpr size_t kSpillBufferBytes = size_t{64} * 1024;

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    close(number_);
  }
}

void sync_parent_directory(const std::string& path) {
  const std::string parent = std::filesystem::absolute(path).parent_path();
  const Descriptor directory(open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // A folder that may not be listed cannot be synced, and some file systems never sync one.
  if (directory ? fsync(directory.get()) != 0 && errno != EINVAL : errno != EACCES) {
    fail_with_errno("sync the folder", parent);
  }
}

SpillFile::SpillFile() {
  const char* directory = std::getenv("TMPDIR");
  std::string path =
      std::string(directory != nullptr && *directory != 0 ? directory : "/tmp") + "/sheaf-XXXXXX";
  file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!file_ || unlink(path.c_str()) != 0) {
    fail_with_errno("create the temporary file", path);
  }
}

void SpillFile::append(std::string_view head, std::string_view tail) {
  append_little_endian(buffer_, static_cast<uint32_t>(head.size() + tail.size()));
  buffer_.append(head).append(tail);
  size_ += sizeof(uint32_t) + head.size() + tail.size();
  if (buffer_.size() >= kSpillBufferBytes) {
    flush();
  }
}

void SpillFile::flush() {
  for (std::string_view rest = buffer_; !rest.empty();) {
    const ssize_t written = write(file_.get(), rest.data(), rest.size());
    if (written < 0) {
      fail_with_errno("write to", "a temporary file (see $TMPDIR)");
    }
    rest.remove_prefix(written);
  }
  buffer_.clear();
}

void SpillFile::seal() {
  flush();
  buffer_.shrink_to_fit();
}

void SpillFile::fill(size_t size) {
  if (buffer_.size() - consumed_ >= size) {
    return;
  }
  buffer_.erase(0, std::exchange(consumed_, 0));
  const size_t kept = buffer_.size();
  const size_t wanted =
      std::min<uint64_t>(std::max(size - kept, kSpillBufferBytes), size_ - read_position_);
  buffer_.resize(kept + wanted);
  if (pread(file_.get(), buffer_.data() + kept, wanted, static_cast<off_t>(read_position_)) !=
      static_cast<ssize_t>(wanted)) {
    fail_with_errno("read from", "a temporary file");
  }
  read_position_ += wanted;
}

bool SpillFile::read(std::string_view& item) {
  if (read_position_ == size_ && consumed_ == buffer_.size()) {
    return false;
  }
  fill(sizeof(uint32_t));
  const size_t size = load<uint32_t>(buffer_.data() + consumed_);
  consumed_ += sizeof(uint32_t);
  fill(size);
  item = std::string_view(buffer_).substr(consumed_, size);
  consumed_ += size;
  return true;
}

}  // namespace sheaf
