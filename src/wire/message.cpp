#include "wire/message.h"

#include <algorithm>

#include "base/error.h"
#include "base/table.h"
#include "bson/validate.h"

namespace sheaf::wire {
namespace {

/// A receiver must understand every flag in the low half, and may ignore the rest.
constexpr uint32_t kRequiredFlags = 0xFFFF;
constexpr uint32_t kAwaitCapable = 8;
constexpr size_t kMostSequences = 8;
enum class Section : uint8_t { kBody = 0, kSequence = 1 };

/// Drivers open with OP_QUERY, before they know that the server speaks OP_MSG.
constexpr std::array<std::string_view, 3> kHandshakes{"hello", "isMaster", "ismaster"};
constexpr Code kUnsupportedOpQueryCommand{352};
constexpr Code kMissingDatabase{40571};

void require_well_formed(bool holds, const char* fault) {
  if (!holds) [[unlikely]] {
    fail(Code::kProtocolError, "malformed message: {}", fault);
  }
}

/// Takes untrusted bytes from the front.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : bytes_(bytes) {}

  bool empty() const { return bytes_.empty(); }

  std::string_view take(size_t size) {
    require_well_formed(size <= bytes_.size(), "a part runs past the end");
    const std::string_view taken = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
    return taken;
  }

  template <typename Number>
  Number number() {
    return load<Number>(take(sizeof(Number)).data());
  }

  std::string_view name() {
    const std::string_view text = take(bytes_.find('\0'));
    take(1);
    require_well_formed(bson::is_valid_utf8(text), "a name is not UTF-8");
    return text;
  }

  /// A part that starts with its own length.
  std::string_view sized() { return take(ByteReader(bytes_).number<uint32_t>()); }

  bson::View document() { return bson::validate(sized()); }

 private:
  std::string_view bytes_;
};

void parse_sequence(ByteReader section, Message& message) {
  section.take(sizeof(uint32_t));
  commands::DocumentSequence sequence{.name = section.name()};
  require_well_formed(message.sequences.size() < kMostSequences, "too many document sequences");
  require_well_formed(find_by_name(message.sequences, sequence.name) == nullptr,
                      "two document sequences have one name");
  while (!section.empty()) {
    sequence.documents.push_back(section.document());
  }
  message.sequences.push_back(std::move(sequence));
}

void parse_sections(ByteReader sections, Message& message) {
  int bodies = 0;
  while (!sections.empty()) {
    const auto kind = sections.number<Section>();
    if (kind == Section::kSequence) {
      parse_sequence(ByteReader(sections.sized()), message);
    } else {
      require_well_formed(kind == Section::kBody, "a section is of an unknown kind");
      message.body = sections.document();
      ++bodies;
    }
  }
  require_well_formed(bodies == 1, "there must be exactly one body");
  for (const commands::DocumentSequence& sequence : message.sequences) {
    require_well_formed(!message.body.contains(sequence.name),
                        "a document sequence repeats a field of the body");
  }
}

void parse_op_msg(std::string_view bytes, Message& message) {
  ByteReader reader(bytes.substr(kHeaderBytes));
  message.flags = reader.number<uint32_t>();
  require_well_formed((message.flags & kRequiredFlags & ~(kChecksumPresent | kMoreToCome)) == 0,
                      "a required flag is unknown");
  if ((message.flags & kChecksumPresent) != 0) {
    const auto checksum = load<uint32_t>(bytes.end() - sizeof(uint32_t));
    bytes.remove_suffix(sizeof checksum);
    require_well_formed(crc32c(bytes) == checksum, "the checksum is wrong");
  }
  ByteReader sections(bytes);
  sections.take(kHeaderBytes + sizeof message.flags);
  parse_sections(sections, message);

  const bson::Value database = message.body["$db"];
  if (!database.is_string()) {
    fail(kMissingDatabase, "OP_MSG requests require a $db argument");
  }
  message.database = database.as_string();
}

void parse_op_query(std::string_view bytes, Message& message) {
  ByteReader reader(bytes.substr(kHeaderBytes));
  reader.number<uint32_t>();  // Flags, which matter only to cursors.
  const std::string_view collection = reader.name();
  reader.number<uint64_t>();  // How many documents to skip and to return.
  message.body = reader.document();
  if (const bson::Value wrapped = message.body["$query"]; wrapped.is_document()) {
    message.body = wrapped.as_view();
  }
  if (!collection.ends_with(".$cmd") ||
      !std::ranges::contains(kHandshakes, message.body.front().name)) {
    fail(kUnsupportedOpQueryCommand,
         "OP_QUERY serves only the handshake; use a driver for MongoDB 3.6 or later");
  }
  message.database = collection.substr(0, collection.find('.'));
}

constexpr std::array<uint32_t, 256> kCrcTable = [] {
  constexpr uint32_t kCastagnoli = 0x82F6'3B78;
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    uint32_t remainder = byte;
    for (int bit = 0; bit < 8; ++bit) {
      remainder = (remainder >> 1) ^ ((remainder & 1) * kCastagnoli);
    }
    table[byte] = remainder;
  }
  return table;
}();

}  // namespace

size_t message_length(const char* start) {
  const size_t length = load<uint32_t>(start);
  if (length < kHeaderBytes || length > limits::kMessageBytes) {
    fail(Code::kProtocolError, "a message of {} bytes is outside the limits of {} to {}", length,
         kHeaderBytes, limits::kMessageBytes);
  }
  return length;
}

uint32_t crc32c(std::string_view bytes) {
  uint32_t remainder = ~0U;
  for (const char byte : bytes) {
    remainder = kCrcTable[static_cast<uint8_t>(remainder ^ byte)] ^ (remainder >> 8);
  }
  return ~remainder;
}

void Message::parse(std::string_view bytes) {
  id = load<int32_t>(bytes.data() + 4);
  opcode = load<Opcode>(bytes.data() + 12);
  flags = 0;
  sequences.clear();
  if (opcode == Opcode::kQuery) {
    parse_op_query(bytes, *this);
  } else {
    require_well_formed(opcode == Opcode::kMessage, "the opcode is neither OP_MSG nor OP_QUERY");
    parse_op_msg(bytes, *this);
  }
}

ReplyHead::ReplyHead(Opcode request, int32_t id, int32_t response_to, uint32_t flags,
                     size_t document_size) {
  const bool legacy = request == Opcode::kQuery;
  size_ = legacy ? bytes_.size() : kHeaderBytes + sizeof flags + sizeof(Section);
  store(&bytes_[0], static_cast<uint32_t>(size_ + document_size));
  store(&bytes_[4], id);
  store(&bytes_[8], response_to);
  store(&bytes_[12], legacy ? Opcode::kReply : Opcode::kMessage);
  store(&bytes_[16], legacy ? kAwaitCapable : flags);
  // OP_MSG goes on with a zero for the body's kind; OP_REPLY with a zero cursor and position, and
  // then the number of documents.
  store(&bytes_[32], int32_t{1});
}

}  // namespace sheaf::wire
