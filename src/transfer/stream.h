#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/file.h"

struct gzFile_s;

/// Files read or written once, from front to back. An empty path or "-" is the standard stream.
namespace sheaf::transfer {

using ZlibFile = std::unique_ptr<gzFile_s, int (*)(gzFile_s*)>;

/// Reads a file, compressed with gzip or not.
class InputStream {
 public:
  /// With an `encoding`, what is read has been converted from it to UTF-8.
  explicit InputStream(const std::string& path, const std::string& encoding = {});
  /// Reads the bytes as they are, even if they begin as gzip's do.
  static InputStream uncompressed(const std::string& path);

  /// Gives `size` bytes; or at the end of the file, or before a character that would not fit,
  /// fewer.
  size_t read(char* target, size_t size);
  std::string read_all();
  bool has_ended() const { return ended_ && undecoded_.empty(); }

  /// How much of the file has been read, from 0 to 1; negative for a pipe.
  double share_read() const;
  /// For messages.
  const std::string& name() const { return name_; }

 private:
  size_t read_raw(char* target, size_t size);
  size_t read_plain(char* target, size_t size);
  size_t read_decoded(char* target, size_t size);

  std::string name_;
  ZlibFile file_;
  /// If open, this is read and `file_` is not.
  Descriptor plain_file_;
  int64_t file_size_ = 0;
  bool ended_ = false;
  std::unique_ptr<void, int (*)(void*)> decoder_;
  std::string undecoded_;
};

/// Writes a file, which takes the place of any other of its name only when `finish` succeeds.
class OutputStream {
 public:
  OutputStream(const std::string& path, bool gzip);
  ~OutputStream();

  void write(std::string_view bytes);
  void finish();

  bool is_terminal() const { return is_terminal_; }

 private:
  int open_destination();
  bool take_name() const;

  std::string path_;
  /// Empty once finished, and for a pipe or a device, which is written directly.
  std::string partial_path_;
  /// Where the file system allows, the file has no name until the end, so that a killed process
  /// leaves nothing behind.
  Descriptor nameless_;
  bool is_terminal_ = false;
  ZlibFile file_;
};

}  // namespace sheaf::transfer
