#include "commands/engine.h"

#include "commands/command_table.h"
#include "commands/engine_state.h"

namespace sheaf::commands {

EngineState::EngineState(EngineOptions given)
    : options(std::move(given)),
      tuning{.memory_budget = options.memory_budget},
      no_table_scan(options.no_table_scan),
      store(options.path, !options.ephemeral),
      catalog(store),
      command_counts(command_table().size()),
      housekeeper(*this) {}

Engine::Engine(EngineOptions options) : state_(std::make_unique<EngineState>(std::move(options))) {}

Engine::~Engine() = default;

void Engine::set_advertised_address(std::string address) {
  state_->advertised_address = std::move(address);
}

bool Engine::has_file() {
  return state_->store.exists();
}

bool Engine::has_users() {
  return commands::has_users(*state_);
}

}  // namespace sheaf::commands
