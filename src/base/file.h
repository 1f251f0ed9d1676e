#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace sheaf {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// Makes the creation or renaming of `path` survive a power cut.
void sync_parent_directory(const std::string& path);

/// A queue of byte strings in a file under `$TMPDIR`: append them all, then read them.
/// The file has no name, so it vanishes however the process ends.
class SpillFile {
 public:
  SpillFile();

  /// Appends one item: `head` followed by `tail`.
  void append(std::string_view head, std::string_view tail = {});

  /// Ends the appending, and gives back the memory that it used.
  void seal();

  /// Gives the next item of a sealed file, valid until the next call; false at the end.
  bool read(std::string_view& item);

  /// Makes `read` start again at the first item.
  void rewind() {
    buffer_.clear();
    consumed_ = 0;
    read_position_ = 0;
  }

  uint64_t size() const { return size_; }

 private:
  void flush();
  /// Makes at least `size` unread bytes available in the buffer.
  void fill(size_t size);

  Descriptor file_;
  std::string buffer_;
  size_t consumed_ = 0;
  uint64_t size_ = 0;
  uint64_t read_position_ = 0;
};

}  // namespace sheaf
