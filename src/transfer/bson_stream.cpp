#include "transfer/bson_stream.h"

#include <algorithm>

#include "base/error.h"
#include "bson/validate.h"

namespace sheaf::transfer {
namespace {

constexpr size_t kBatchBytes = 2 * limits::kMebibyte;
constexpr size_t kReadBytes = 256 << 10;
constexpr size_t kEmptyDocumentBytes = 5;

}  // namespace

std::string_view BsonStream::peek(size_t size) {
  if (unread_.size() < size && !input_.has_ended()) {
    const size_t kept = unread_.size();
    std::ranges::copy(unread_, buffer_.begin());
    buffer_.resize(std::max(buffer_.size(), size + kReadBytes));
    unread_ = {buffer_.data(), kept + input_.read(buffer_.data() + kept, buffer_.size() - kept)};
  }
  return unread_.substr(0, size);
}

bool BsonStream::accept(uint32_t marker) {
  if (peek(sizeof marker).size() < sizeof marker || load<uint32_t>(unread_.data()) != marker) {
    return false;
  }
  unread_.remove_prefix(sizeof marker);
  position_ += sizeof marker;
  return true;
}

std::string_view BsonStream::take_document() {
  const bool has_length = peek(sizeof(uint32_t)).size() == sizeof(uint32_t);
  const size_t size = has_length ? load<uint32_t>(unread_.data()) : kEmptyDocumentBytes;
  if (size < kEmptyDocumentBytes || size > limits::kDocumentBytes) {
    fail_here(
        "no BSON document starts here; the file is damaged, or no dump (sheaf import reads JSON "
        "and CSV)");
  }
  const std::string_view bytes = peek(size);
  if (bytes.size() < size) {
    fail_here("the file is cut short");
  }
  unread_.remove_prefix(size);
  position_ += size;
  return bytes;
}

bson::View BsonStream::read_document() {
  const std::string_view bytes = take_document();
  try {
    return bson::validate(bytes);
  } catch (const Error& error) {
    fail_here(error.what());
  }
}

void BsonStream::read_batch(Batch& batch, std::optional<uint32_t> marker) {
  batch.bytes.clear();
  while (batch.bytes.size() < kBatchBytes && !peek(sizeof(uint32_t)).empty() &&
         (unread_.size() < sizeof(uint32_t) || load<uint32_t>(unread_.data()) != marker)) {
    batch.bytes.append(take_document());
  }
  batch.find_documents();
}

void BsonStream::fail_here(std::string_view cause) const {
  fail(Code::kInvalidBSON, "{}, byte {}: {}", input_.name(), position_, cause);
}

}  // namespace sheaf::transfer
