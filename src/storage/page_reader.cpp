#include "storage/page_reader.h"

#include <algorithm>
#include <bit>
#include <span>

#include "storage/format.h"
#include "storage/lmdb.h"
#include "storage/page_layout.h"

namespace sheaf::storage {
namespace {

using namespace layout;

constexpr size_t kHeaderBytes = 152;
constexpr uint32_t kMagic = 0xBEEFC0DE;
/// The flags of a tree that decide how it is read. The free list keeps others beside them.
constexpr unsigned kLayoutFlags = 0x7E;

bool has_magic(std::string_view header) {
  return header.size() == kHeaderBytes && load<uint32_t>(header.data() + 16) == kMagic &&
         load<uint32_t>(header.data() + 20) == 1;
}

/// The keys that a page may hold: from `low` up to, and not including, `high`.
struct Span {
  std::optional<std::string_view> low;
  std::optional<std::string_view> high;
};

}  // namespace

/// One pass over one tree.
class PageReader::Walk {
 public:
  Walk(PageReader& reader, unsigned flags, std::optional<Visitor> visit, TreeFaults& faults)
      : reader_(reader), flags_(flags), visit_(visit), faults_(faults) {}

  uint64_t run(const Tree& tree) {
    if (tree.root != Tree::kNoRoot) {
      descend(tree.root, tree.depth, {}, 0);
    }
    expect(entries_ == tree.entries && (tree.flags & kLayoutFlags) == flags_ &&
               (tree.root != Tree::kNoRoot || tree.depth == 0),
           "does not agree with the description of its table");
    return entries_;
  }

  void visit_leaf(Page page) {
    for (const Node& node : nodes_of(page, false)) {
      visit_value(node);
    }
  }

 private:
  /// The duplicates of one key form a tree of their own, with packed leaves.
  bool is_packed() const { return flags_ == MDB_DUPFIXED; }

  bool expect(bool holds, std::string_view otherwise) {
    if (!holds && faults_.structure.empty()) {
      faults_.structure = fmt::format("page {} {}", page_number_, otherwise);
    }
    return holds;
  }

  bool less(std::string_view left, std::string_view right) const {
    if ((flags_ & MDB_INTEGERKEY) != 0 && left.size() == 8 && right.size() == 8) {
      return load<uint64_t>(left.data()) < load<uint64_t>(right.data());
    }
    return left < right;
  }

  /// False if no key belongs here, as when a damaged pointer has led to another table's page.
  bool check_order(std::span<const Node> nodes, Span span) {
    size_t inside = 0;
    bool ascending = true;
    for (size_t index = 0; index < nodes.size(); ++index) {
      const std::string_view key = nodes[index].key;
      expect((flags_ & MDB_INTEGERKEY) == 0 || key.size() == 8, "has a key of the wrong size");
      inside += (!span.low || !less(key, *span.low)) && (!span.high || less(key, *span.high));
      ascending &= index == 0 || less(nodes[index - 1].key, key);
    }
    if ((!ascending || inside < nodes.size()) && faults_.order.empty()) {
      faults_.order = fmt::format("page {} has keys out of order", page_number_);
    }
    return expect(inside > 0 || nodes.empty(), "does not belong where it is");
  }

  std::vector<Node> nodes_of(Page page, bool in_branch) {
    std::vector<Node> nodes;
    size_t footprint = 0;
    for (size_t index = 0; index < page.count(); ++index) {
      if (const std::optional<Node> node = page.node(index, in_branch)) {
        nodes.push_back(*node);
        footprint += node->footprint();
      }
    }
    expect(!nodes.empty() && page.lower() == kPageHeaderBytes + 2 * nodes.size() &&
               page.upper() + footprint == page.bytes.size(),
           "has items that do not fit it");
    return nodes;
  }

  std::vector<Node> packed_keys_of(Page page) {
    std::vector<Node> keys;
    const size_t used = page.count() * sizeof(Entry);
    if (expect(
            used > 0 && kPageHeaderBytes + used + page.upper() == page.bytes.size() + page.lower(),
            "has entries that do not fit it") &&
        expect(kPageHeaderBytes + used <= page.bytes.size(), "has too many entries")) {
      for (size_t offset = 0; offset < used; offset += sizeof(Entry)) {
        keys.push_back({page.bytes.substr(kPageHeaderBytes + offset, sizeof(Entry))});
      }
    }
    return keys;
  }

  bool can_enter(uint64_t number, uint64_t count) {
    page_number_ = number;
    const uint64_t pages = reader_.reached_.size();
    return expect(number >= kHeaderPages && number < pages && count <= pages - number,
                  "lies past the end of the file") &&
           expect(!reader_.reached_[number], "is used twice");
  }

  void mark_reached(uint64_t number) {
    expect(!reader_.reached_[number], "is used twice");
    expect(!reader_.free_[number], "is in use and in the free list");
    reader_.reached_[number] = true;
  }

  /// `height` is 1 for a leaf.
  void descend(uint64_t number, size_t height, Span span, size_t depth) {
    if (!can_enter(number, 1) || !expect(depth < kDeepestTree, "lies too deep")) {
      return;
    }
    const std::string bytes = reader_.file_.read(number * reader_.page_size_, reader_.page_size_);
    if (!expect(bytes.size() == reader_.page_size_, "cannot be read")) {
      return;
    }
    const Page page{bytes};
    const uint16_t leaf_flags = is_packed() ? kLeaf | kPacked : kLeaf;
    expect(page.number() == number && page.flags() == (height > 1 ? kBranch : leaf_flags) &&
               height > 0,
           "has a damaged header");
    const bool is_branch = page.flags() == kBranch || (page.flags() != leaf_flags && height > 1);
    const std::vector<Node> nodes =
        !is_branch && is_packed() ? packed_keys_of(page) : nodes_of(page, is_branch);
    // The first key of a branch is never compared.
    if (nodes.empty() || !check_order(std::span(nodes).subspan(is_branch ? 1 : 0), span)) {
      return;
    }
    mark_reached(number);
    for (size_t index = 0; index < nodes.size(); ++index) {
      page_number_ = number;
      if (!is_branch) {
        visit_value(nodes[index]);
        continue;
      }
      const Span below{index > 0 ? nodes[index].key : span.low,
                       index + 1 < nodes.size() ? nodes[index + 1].key : span.high};
      descend(nodes[index].child(), height - 1, below, depth + 1);
    }
  }

  void visit_value(const Node& node) {
    if ((flags_ & MDB_DUPSORT) != 0) {
      count_duplicates(node);
      return;
    }
    ++entries_;
    expect(node.flags <= kValueIsTree, "has an item of an unknown kind");
    if ((node.flags & kValueOverflows) != 0) {
      visit_overflow(node);
    } else if (visit_) {
      (*visit_)(node.key, node.value);
    }
  }

  void visit_overflow(const Node& node) {
    const auto first = load<uint64_t>(node.value.data());
    const uint64_t start = first * reader_.page_size_;
    const uint64_t needed = (kPageHeaderBytes + node.value_size - 1) / reader_.page_size_ + 1;
    if (!can_enter(first, needed)) {
      return;
    }
    const size_t wanted = kPageHeaderBytes + (visit_ ? node.value_size : 0);
    const std::string bytes = reader_.file_.read(start, wanted);
    if (!expect(bytes.size() == wanted, "cannot be read")) {
      return;
    }
    const Page page{bytes};
    if (expect(
            page.number() == first && page.flags() == kOverflow && page.overflow_pages() >= needed,
            "has a damaged header") &&
        can_enter(first, page.overflow_pages())) {
      for (uint64_t offset = 0; offset < page.overflow_pages(); ++offset) {
        mark_reached(first + offset);
      }
    }
    if (visit_) {
      (*visit_)(node.key, page.bytes.substr(kPageHeaderBytes));
    }
  }

  void count_duplicates(const Node& node) {
    Walk duplicates(reader_, MDB_DUPFIXED, {}, faults_);
    duplicates.page_number_ = page_number_;
    if (node.flags == (kValueIsDuplicates | kValueIsTree) && node.value.size() == sizeof(Tree)) {
      const auto tree = load<Tree>(node.value.data());
      expect(tree.fixed_size == sizeof(Entry), "has entries of the wrong size");
      entries_ += duplicates.run(tree);
    } else if (node.flags == kValueIsDuplicates && node.value.size() >= kPageHeaderBytes) {
      const Page page{node.value};
      expect((page.flags() & ~kDirty) == (kLeaf | kPacked | kEmbedded) &&
                 page.packed_key_size() == sizeof(Entry),
             "has a damaged list of entries");
      const std::vector<Node> entries = duplicates.packed_keys_of(page);
      duplicates.check_order(entries, {});
      entries_ += entries.size();
    } else {
      expect(node.flags == 0 && node.value.size() == sizeof(Entry), "has a damaged entry");
      ++entries_;
    }
  }

  PageReader& reader_;
  unsigned flags_;
  std::optional<Visitor> visit_;
  TreeFaults& faults_;
  uint64_t page_number_ = 0;
  uint64_t entries_ = 0;
};

PageReader::PageReader(const DataFile& file) : file_(file) {
  read_headers();
  // Pages are written before the header that names them, so the size is taken after it.
  stored_pages_ = file_.size() / page_size_;
  reached_.resize(header_fault_ ? stored_pages_ : std::min(stored_pages_, header_.page_count));
  free_.resize(reached_.size());
}

std::optional<PageReader::Header> PageReader::parse_header(std::string_view page) const {
  if (!has_magic(page) || load<uint32_t>(page.data() + 40) != page_size_) {
    return std::nullopt;
  }
  return Header{load<Tree>(page.data() + 40), load<Tree>(page.data() + 88),
                load<uint64_t>(page.data() + 136) + 1, load<uint64_t>(page.data() + 144)};
}

void PageReader::read_headers() {
  std::string first;
  std::string second;
  // A writer may commit between the two reads.
  do {
    first = file_.read(0, kHeaderBytes);
    const uint32_t stated = has_magic(first) ? load<uint32_t>(first.data() + 40) : 0;
    if (std::has_single_bit(stated) && stated >= 512 && stated <= 32768) {
      page_size_ = stated;
    }
    second = file_.read(page_size_, kHeaderBytes);
  } while (first != file_.read(0, kHeaderBytes) || second != file_.read(page_size_, kHeaderBytes));

  const std::optional<Header> even = parse_header(first);
  const std::optional<Header> odd = parse_header(second);
  header_ = even && (!odd || even->commit >= odd->commit) ? *even : odd.value_or(Header());
  if (!has_magic(first) && !has_magic(second)) {
    header_fault_.emplace(Code::kUnsupportedFormat, "is not a Sheaf store, or has lost its header");
  } else if (file_.size() < kHeaderPages * page_size_) {
    header_fault_.emplace(Code::kDataCorruptionDetected, "is truncated");
  } else if (!even || !odd || even->commit % 2 != 0 || header_.page_count < kHeaderPages ||
             (header_.commit > 0 && std::min(even->commit, odd->commit) + 1 != header_.commit)) {
    header_fault_.emplace(Code::kDataCorruptionDetected, "has a damaged header");
  }
}

TreeFaults PageReader::walk(const Tree& tree, unsigned expected_flags,
                            std::optional<Visitor> visit) {
  TreeFaults faults;
  Walk(*this, expected_flags, visit, faults).run(tree);
  return faults;
}

std::map<std::string, Tree> PageReader::read_tables(TreeFaults& faults) {
  std::map<std::string, Tree> tables;
  const auto add = [&](std::string_view name, std::string_view description) {
    if (description.size() == sizeof(Tree)) {
      tables.emplace(name, load<Tree>(description.data()));
    }
  };
  faults = walk(header_.tables, 0, add);
  return tables;
}

TreeFaults PageReader::read_free_list() {
  std::vector<uint64_t> pages;
  uint64_t last_commit = header_.commit;
  bool sound = true;
  // Under the number of each commit stand a count and the pages which that commit has freed.
  const auto add = [&](std::string_view commit, std::string_view list) {
    const size_t room = list.size() / sizeof(uint64_t);
    if (commit.size() != sizeof(uint64_t) || room == 0 || load<uint64_t>(list.data()) >= room) {
      sound = false;
      return;
    }
    last_commit = load<uint64_t>(commit.data());
    for (uint64_t index = load<uint64_t>(list.data()); index > 0; --index) {
      pages.push_back(load<uint64_t>(list.data() + index * sizeof(uint64_t)));
    }
  };
  TreeFaults faults = walk(header_.free_list, MDB_INTEGERKEY, add);
  for (const uint64_t page : pages) {
    if (page < kHeaderPages || page >= header_.page_count) {
      sound = false;
    } else if (page >= free_.size()) {
      ++free_past_end_;
    } else {
      sound &= !free_[page] && !reached_[page];
      free_[page] = true;
    }
  }
  if (faults.structure.empty() && (!sound || last_commit != header_.commit)) {
    faults.structure = "it names pages that are not free, or is not of the last commit";
  }
  return faults;
}

bool PageReader::is_truncated() const {
  return is_short() && stored_pages_ + free_past_end_ != header_.page_count;
}

uint64_t PageReader::count_unreached() const {
  uint64_t count = 0;
  for (uint64_t page = kHeaderPages; page < reached_.size(); ++page) {
    count += !reached_[page] && !free_[page];
  }
  return count;
}

void PageReader::visit_unreached(Visitor visit) {
  TreeFaults ignored;
  Walk walk(*this, MDB_INTEGERKEY, visit, ignored);
  for (uint64_t number = kHeaderPages; number < reached_.size(); ++number) {
    if (reached_[number] || free_[number]) {
      continue;
    }
    const std::string bytes = file_.read(number * page_size_, page_size_);
    if (const Page page{bytes};
        bytes.size() == page_size_ && page.number() == number && page.flags() == kLeaf) {
      walk.visit_leaf(page);
    }
  }
}

void check_openable(const DataFile& file) {
  if (file.size() == 0) {
    return;
  }
  constexpr std::string_view kAdvice = "`sheaf check --salvage NEW` copies out what is left";
  PageReader pages(file);
  if (const std::optional<Error>& fault = pages.header_fault()) {
    if (fault->code() == Code::kUnsupportedFormat) {
      fail(fault->code(), "{} {}", file.path(), fault->what());
    }
    fail(fault->code(), "{} {}; {}", file.path(), fault->what(), kAdvice);
  }
  if (pages.is_short()) {
    pages.read_free_list();
  }
  if (pages.is_truncated()) {
    fail(Code::kDataCorruptionDetected, "{} is truncated; {}", file.path(), kAdvice);
  }
  TreeFaults faults;
  for (const auto& [name, tree] : pages.read_tables(faults)) {
    if (name == kFormatTable && faults.worst().empty()) {
      faults = pages.walk(tree, 0);
    }
  }
  if (!faults.worst().empty()) {
    fail(Code::kDataCorruptionDetected, "{} is damaged: in its list of tables, {}; {}", file.path(),
         faults.worst(), kAdvice);
  }
}

}  // namespace sheaf::storage
