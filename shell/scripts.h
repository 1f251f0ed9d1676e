#pragma once

#include <span>
#include <string_view>

namespace sheaf::shell {

struct Script {
  std::string_view name;
  const char* text;
};

/// The files of `shell/js`, which the build compiles in.
extern const std::span<const Script> kScripts;

}  // namespace sheaf::shell
