#pragma once

#include <atomic>

namespace sheaf {

/// The address of `symbol` in the shared library `library`, which it loads. Throws if it cannot.
void* find_in_library(const char* library, const char* symbol);

/// A C function whose library is loaded by the first call, and not at every start of the program.
/// For a library that is large or slow to start, and that most commands never use. Thread-safe.
template <typename Signature>
class LazyFunction;

template <typename Result, typename... Parameters>
class LazyFunction<Result(Parameters...)> {
 public:
  constexpr LazyFunction(const char* library, const char* symbol)
      : library_(library), symbol_(symbol) {}

  Result operator()(Parameters... arguments) const {
    void* address = address_.load(std::memory_order_acquire);
    if (address == nullptr) [[unlikely]] {
      address = find_in_library(library_, symbol_);
      address_.store(address, std::memory_order_release);
    }
    return reinterpret_cast<Result (*)(Parameters...)>(address)(arguments...);
  }

 private:
  const char* library_;
  const char* symbol_;
  mutable std::atomic<void*> address_ = nullptr;
};

}  // namespace sheaf

/// Hides the global function `name` within the enclosing namespace, so that calls read as usual.
#define SHEAF_LAZY_FUNCTION(library, name) \
  inline constinit ::sheaf::LazyFunction<decltype(::name)> name(library, #name)
