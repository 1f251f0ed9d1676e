#pragma once

// Catch2 2 and 3 name their headers differently.
#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <optional>

#include "base/error.h"

namespace sheaf::test {

/// The code of the Error that `action` throws, or nothing if it returns.
template <typename Action>
std::optional<Code> code_thrown_by(Action&& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.code();
  }
  return std::nullopt;
}

}  // namespace sheaf::test
