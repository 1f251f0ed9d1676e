#include "transfer/stream.h"

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.h"
#include "bson/object_id.h"

namespace sheaf::transfer {
namespace {

constexpr size_t kStreamBufferBytes = 64 << 10;
constexpr std::string_view kStandardOutput = "standard output";

bool is_standard_stream(const std::string& path) {
  return path.empty() || path == "-";
}

ZlibFile attach_zlib(int descriptor, const char* mode, std::string_view name) {
  ZlibFile file(descriptor < 0 ? nullptr : gzdopen(descriptor, mode), gzclose);
  if (file == nullptr) {
    fail_with_errno("open", name);
  }
  gzbuffer(file.get(), kStreamBufferBytes);
  return file;
}

}  // namespace

InputStream::InputStream(const std::string& path, const std::string& encoding)
    : name_(is_standard_stream(path) ? "standard input" : path),
      file_(nullptr, gzclose),
      decoder_(nullptr, iconv_close) {
  const int descriptor =
      is_standard_stream(path) ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  file_ = attach_zlib(descriptor, "rb", name_);
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
    file_size_ = status.st_size;
  }
  if (!encoding.empty()) {
    iconv_t decoder = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<intptr_t>(decoder) == -1) {
      fail(Code::kBadValue, "'{}' is not an encoding; `iconv -l` lists them", encoding);
    }
    decoder_.reset(decoder);
  }
}

InputStream InputStream::uncompressed(const std::string& path) {
  InputStream stream(path);
  stream.plain_file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!stream.plain_file_) {
    fail_with_errno("open", path);
  }
  return stream;
}

size_t InputStream::read_plain(char* target, size_t size) {
  size_t filled = 0;
  while (filled < size && !ended_) {
    const ssize_t count = ::read(plain_file_.get(), target + filled, size - filled);
    if (count < 0) {
      fail_with_errno("read", name_);
    }
    filled += static_cast<size_t>(count);
    ended_ = count == 0;
  }
  return filled;
}

size_t InputStream::read(char* target, size_t size) {
  if (plain_file_) {
    return read_plain(target, size);
  }
  return decoder_ != nullptr ? read_decoded(target, size) : read_raw(target, size);
}

std::string InputStream::read_all() {
  std::string bytes;
  while (!has_ended()) {
    const size_t size = bytes.size();
    bytes.resize(size + kStreamBufferBytes);
    bytes.resize(size + read(bytes.data() + size, kStreamBufferBytes));
  }
  return bytes;
}

size_t InputStream::read_raw(char* target, size_t size) {
  const size_t count = ended_ ? 0 : gzfread(target, 1, size, file_.get());
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error == Z_ERRNO) {
    fail_with_errno("read", name_);
  }
  if (error != Z_OK) {
    fail(Code::kFailedToParse, "{}: the compressed data is {}", name_,
         error == Z_BUF_ERROR ? "cut short" : "damaged");
  }
  ended_ |= count < size;
  return count;
}

size_t InputStream::read_decoded(char* target, size_t size) {
  size_t room = size;
  for (int error = 0; error != E2BIG && !has_ended();) {
    const size_t kept = undecoded_.size();
    if (kept < kStreamBufferBytes) {
      undecoded_.resize(kept + kStreamBufferBytes);
      undecoded_.resize(kept + read_raw(undecoded_.data() + kept, kStreamBufferBytes));
    }
    char* source = undecoded_.data();
    size_t left = undecoded_.size();
    error = iconv(decoder_.get(), &source, &left, &target, &room) == SIZE_MAX ? errno : 0;
    if (error == EILSEQ || (error == EINVAL && ended_)) {
      fail(Code::kFailedToParse, "{}: byte {} is not text in the given --encoding", name_,
           gztell(file_.get()) - static_cast<int64_t>(left) + 1);
    }
    undecoded_.erase(0, undecoded_.size() - left);
  }
  return size - room;
}

double InputStream::share_read() const {
  return file_size_ == 0
             ? -1
             : static_cast<double>(gzoffset(file_.get())) / static_cast<double>(file_size_);
}

OutputStream::OutputStream(const std::string& path, bool gzip)
    : path_(path), file_(nullptr, gzclose) {
  const int descriptor = is_standard_stream(path) ? dup(STDOUT_FILENO) : open_destination();
  if (is_standard_stream(path)) {
    path_ = kStandardOutput;
  }
  file_ = attach_zlib(descriptor, gzip ? "wb1" : "wbT", path_);
  is_terminal_ = isatty(descriptor) != 0;
}

int OutputStream::open_destination() {
  struct stat status{};
  const bool exists = stat(path_.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {
    return open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  }
  // A link keeps leading to the file, and the file keeps its permissions.
  if (const std::unique_ptr<char, void (*)(void*)> real(realpath(path_.c_str(), nullptr),
                                                        std::free);
      real) {
    path_ = real.get();
  }
  const std::string folder = path_.substr(0, path_.rfind('/') + 1);
  // A new file is as private as the store whose data it holds.
  const mode_t mode = exists ? status.st_mode & 0777 : 0600;
  // The file's own name may already be as long as a name can be.
  partial_path_ = fmt::format("{}.sheaf-{}.part", folder, bson::ObjectId::generate().to_hex());
  nameless_ = Descriptor(open((folder + ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode));
  return nameless_ ? dup(nameless_.get())
                   : open(partial_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

bool OutputStream::take_name() const {
  const std::string handle = fmt::format("/proc/self/fd/{}", nameless_.get());
  if (nameless_ &&
      linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, partial_path_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    return false;
  }
  return rename(partial_path_.c_str(), path_.c_str()) == 0;
}

OutputStream::~OutputStream() {
  if (!partial_path_.empty()) {
    unlink(partial_path_.c_str());
  }
}

void OutputStream::write(std::string_view bytes) {
  if (gzfwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
    fail_with_errno("write to", path_);
  }
}

void OutputStream::finish() {
  if (gzclose(file_.release()) != Z_OK || (!partial_path_.empty() && !take_name())) {
    fail_with_errno("write to", path_);
  }
  partial_path_.clear();
}

}  // namespace sheaf::transfer
