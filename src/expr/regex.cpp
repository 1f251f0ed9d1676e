#include "expr/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/limits.h"

namespace sheaf::expr {
namespace {

template <typename Object>
using PcrePointer = std::unique_ptr<Object, void (*)(Object*)>;

uint32_t compile_flags(std::string_view options) {
  constexpr std::string_view kLetters = "imsxu";
  static constexpr std::array<uint32_t, kLetters.size()> kFlags{
      PCRE2_CASELESS, PCRE2_MULTILINE, PCRE2_DOTALL, PCRE2_EXTENDED, PCRE2_UTF};
  uint32_t flags = PCRE2_UTF;
  for (const char letter : options) {
    const size_t index = kLetters.find(letter);
    if (index == std::string_view::npos) {
      fail(Code{51108}, "invalid flag in regex options: {}", letter);
    }
    flags |= kFlags[index];
  }
  return flags;
}

std::string pcre_message(int error) {
  std::array<PCRE2_UCHAR, 256> text{};
  pcre2_get_error_message(error, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

/// What one thread needs to run any expression.
class MatchWorkspace {
 public:
  MatchWorkspace() {
    invariant(context_ != nullptr, "PCRE2 can allocate");
    pcre2_set_match_limit(context_.get(), limits::kRegexSteps);
    pcre2_set_heap_limit(context_.get(), limits::kRegexMemory / 1024);
  }

  pcre2_match_context* context() const { return context_.get(); }

  pcre2_match_data* data(uint32_t captures) {
    if (captures > capacity_) {
      data_.reset(pcre2_match_data_create(captures, nullptr));
      invariant(data_ != nullptr, "PCRE2 can allocate");
      capacity_ = captures;
    }
    return data_.get();
  }

 private:
  PcrePointer<pcre2_match_context> context_{pcre2_match_context_create(nullptr),
                                            pcre2_match_context_free};
  PcrePointer<pcre2_match_data> data_{nullptr, pcre2_match_data_free};
  uint32_t capacity_ = 0;
};

}  // namespace

struct Regex::Program {
  PcrePointer<pcre2_code> code{nullptr, pcre2_code_free};
  uint32_t captures = 0;
  bool is_native = false;

  /// The offsets of the captures, valid until this thread's next match; null for no match.
  const size_t* run(std::string_view text, size_t from) const {
    thread_local MatchWorkspace workspace;
    pcre2_match_data* data = workspace.data(captures);
    const auto* subject = reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
    int result = PCRE2_ERROR_JIT_STACKLIMIT;
    if (is_native) {
      result =
          pcre2_jit_match(code.get(), subject, text.size(), from, 0, data, workspace.context());
    }
    // Native code has a small stack; the interpreter backtracks on the heap.
    if (result == PCRE2_ERROR_JIT_STACKLIMIT) {
      result = pcre2_match(code.get(), subject, text.size(), from, PCRE2_NO_JIT, data,
                           workspace.context());
    }
    if (result < PCRE2_ERROR_NOMATCH) {
      fail(Code{51156}, "the regular expression gave up ({}); make it backtrack less",
           pcre_message(result));
    }
    return result == PCRE2_ERROR_NOMATCH ? nullptr : pcre2_get_ovector_pointer(data);
  }
};

Regex::Regex(std::string_view pattern, std::string_view options) {
  if (pattern.size() > limits::kRegexBytes) {
    fail(Code{51091}, "a regular expression may have at most {} bytes", limits::kRegexBytes);
  }
  if (pattern.contains('\0')) {
    fail(Code::kBadValue, "a regular expression cannot hold a null byte; write it as \\x00");
  }
  // Stored strings need not be valid UTF-8, and native code does not check unless told to cope.
  const uint32_t flags = compile_flags(options) | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C;
  auto program = std::make_shared<Program>();
  int error = 0;
  size_t offset = 0;
  program->code.reset(
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.empty() ? "" : pattern.data()),
                    pattern.size(), flags, &error, &offset, nullptr));
  if (program->code == nullptr) {
    fail(Code{51091}, "Regular expression is invalid: {} at position {}", pcre_message(error),
         offset);
  }
  pcre2_pattern_info(program->code.get(), PCRE2_INFO_CAPTURECOUNT, &program->captures);
  ++program->captures;
  size_t native_size = 0;
  pcre2_jit_compile(program->code.get(), PCRE2_JIT_COMPLETE);
  pcre2_pattern_info(program->code.get(), PCRE2_INFO_JITSIZE, &native_size);
  program->is_native = native_size > 0;
  program_ = std::move(program);
}

bool Regex::matches(std::string_view text) const {
  return program_->run(text, 0) != nullptr;
}

bool Regex::find(std::string_view text, size_t from, Captures& captures) const {
  const size_t* offsets = program_->run(text, from);
  if (offsets == nullptr) {
    return false;
  }
  captures.assign(program_->captures, std::nullopt);
  for (auto& capture : captures) {
    if (offsets[0] != PCRE2_UNSET) {
      capture = text.substr(offsets[0], offsets[1] - offsets[0]);
    }
    offsets += 2;
  }
  return true;
}

}  // namespace sheaf::expr
