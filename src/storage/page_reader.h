#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/function_ref.h"
#include "storage/data_file.h"

namespace sheaf::storage {

/// One of LMDB's B-trees, in the 48 bytes by which the file describes it.
struct Tree {
  static constexpr uint64_t kNoRoot = ~uint64_t{0};

  uint32_t fixed_size = 0;
  uint16_t flags = 0;
  uint16_t depth = 0;
  uint64_t branch_pages = 0;
  uint64_t leaf_pages = 0;
  uint64_t overflow_pages = 0;
  uint64_t entries = 0;
  uint64_t root = kNoRoot;
};

/// What is wrong with one tree. Each is the first of its kind, or empty.
struct TreeFaults {
  /// LMDB could crash on the tree, or free pages that are not its own.
  std::string structure;
  /// Searches go astray, but the tree can be walked and dropped.
  std::string order;

  const std::string& worst() const { return structure.empty() ? order : structure; }
};

/// Reads the pages of the file without LMDB, and trusts none of their bytes.
///
/// LMDB follows whatever it finds, so on a damaged file it can crash. This is how opening, `check`
/// and salvage look first. While other processes write, the caller must hold a read transaction
/// that is older than this object, so that the pages stay as they are.
class PageReader {
 public:
  /// Gets a key and its value, both valid for the call only.
  using Visitor = FunctionRef<void(std::string_view, std::string_view)>;

  /// Reads the newer of the two headers, or whichever of them is left.
  explicit PageReader(const DataFile& file);

  /// Why the file cannot be opened by its headers, if it cannot.
  const std::optional<Error>& header_fault() const { return header_fault_; }
  /// Whether the file ends before its last page. A healthy one may, if the rest is free.
  bool is_short() const { return stored_pages_ < header_.page_count; }

  // Each page may be reached once, so each of the following may be called once for each tree.

  /// The named tables.
  std::map<std::string, Tree> read_tables(TreeFaults& faults);
  TreeFaults read_free_list();
  /// Passes by what it cannot read. Tables with duplicates are checked but not visited.
  TreeFaults walk(const Tree& tree, unsigned expected_flags, std::optional<Visitor> visit = {});

  /// After `read_free_list`: whether a page in use lies past the end of the file.
  bool is_truncated() const;
  /// How many pages are neither free nor reached by a walk so far.
  uint64_t count_unreached() const;
  /// Visits the contents of those that look like leaves.
  void visit_unreached(Visitor visit);

 private:
  class Walk;

  struct Header {
    Tree free_list;
    Tree tables;
    uint64_t page_count = 0;
    uint64_t commit = 0;
  };

  void read_headers();
  std::optional<Header> parse_header(std::string_view page) const;

  const DataFile& file_;
  uint32_t page_size_ = 4096;
  Header header_;
  std::optional<Error> header_fault_;
  uint64_t stored_pages_ = 0;
  std::vector<bool> reached_;
  std::vector<bool> free_;
  uint64_t free_past_end_ = 0;
};

/// Throws, with the cause, unless the file is empty or safe to hand to LMDB: it has sound headers,
/// is not truncated, and its list of tables can be read. Nobody may be writing to it.
void check_openable(const DataFile& file);

}  // namespace sheaf::storage
