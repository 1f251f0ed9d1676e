#pragma once

#include <optional>
#include <string_view>

#include "shell/connections.h"
#include "shell/converter.h"
#include "shell/ctrl_c.h"
#include "shell/javascript.h"

namespace sheaf::shell {

/// All that the functions behind the scripts' `native` object work on.
struct Host {
  js::Runtime runtime;
  Connections connections;
  CtrlC ctrl_c;
  std::optional<Converter> converter;
};

/// Makes the `native` object and the module loader, and gives what `js/main.js` exports.
js::Value load_scripts(Host& host);

}  // namespace sheaf::shell
