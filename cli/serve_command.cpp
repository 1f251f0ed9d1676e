#include "cli/serve_command.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "bson/iso_date.h"
#include "client/client.h"
#include "transfer/console.h"
#include "wire/server.h"

namespace sheaf::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kDefaultPort = 27017;
constexpr std::string_view kEphemeralStore = "store.sheaf";

constexpr std::array kServeFlags{
    kStoreOperand,
    Flag{"--port", "N", "The TCP port (default: 27017); 0 picks a free one"},
    Flag{"--bind_ip,--bind", "ADDR",
         "The address (default: 127.0.0.1); any but loopback needs a user"},
    Flag{"--ephemeral", "", "Serve a new store that is never synced, and remove it at the end"},
    Flag{"--replSet", "NAME", "Answer as the one member of this replica set"},
    Flag{"--tlsCertificateKeyFile", "FILE", "Require TLS, with this PEM certificate and key"},
    Flag{"--notablescan", "", "Refuse filters that no index serves"},
};

/// A private folder for an ephemeral store, removed with all that is in it. Its owner holds a lock
/// on it, so that the next can tell which folders were left by a server that was killed.
class ScratchFolder {
 public:
  ScratchFolder() : path_(fs::temp_directory_path() / fmt::format("{}XXXXXX", kPrefix)) {
    if (mkdtemp(path_.data()) == nullptr) {
      fail_with_errno("create", path_);
    }
    lock_ = lock(path_, LOCK_EX);
    remove_orphans();
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  static constexpr std::string_view kPrefix = "sheaf-ephemeral-";

  static Descriptor lock(const fs::path& folder, int operation) {
    Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    return opened && flock(opened.get(), operation) == 0 ? std::move(opened) : Descriptor();
  }

  /// A folder without a store may be so new that its owner has yet to lock it.
  static void remove_orphans() {
    std::error_code ignored;
    for (const fs::path& entry : fs::directory_iterator(fs::temp_directory_path(), ignored)) {
      if (entry.filename().native().starts_with(kPrefix) &&
          fs::exists(entry / kEphemeralStore, ignored) && lock(entry, LOCK_EX | LOCK_NB)) {
        fs::remove_all(entry, ignored);
      }
    }
  }

  std::string path_;
  Descriptor lock_;
};

/// The first write creates the store, which is too late to learn of a mistyped path.
void check_folder_of(const std::string& store) {
  const fs::path folder = fs::absolute(store).parent_path();
  if (std::error_code unknown; !fs::is_directory(folder, unknown)) {
    fail(Code::kNonExistentPath, "cannot serve {}: there is no folder {}", store, folder.string());
  }
}

/// Makes the signals that end a process stop a server instead, while both exist.
class StopOnSignals {
 public:
  explicit StopOnSignals(wire::Server& server) {
    target = &server;
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
      // A signal that the parent chose to ignore, as nohup does, stays ignored.
      if (std::signal(number, stop) == SIG_IGN && number == SIGHUP) {
        std::signal(number, SIG_IGN);
      }
    }
  }
  StopOnSignals(const StopOnSignals&) = delete;
  StopOnSignals& operator=(const StopOnSignals&) = delete;
  ~StopOnSignals() { target = nullptr; }

 private:
  static void stop(int /*number*/) {
    if (wire::Server* server = target) {
      server->stop();  // NOLINT(bugprone-signal-handler): it only writes to an eventfd.
    }
  }

  static inline std::atomic<wire::Server*> target = nullptr;
};

/// Each connection is an open file, and the usual soft limit is 1,024.
void raise_open_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void log_line(std::string_view text) {
  std::string line;
  bson::append_iso_date(line, now_milliseconds());
  std::fputs(line.append(" ").append(transfer::printable(text)).append("\n").c_str(), stderr);
}

int serve(const Arguments& arguments) {
  const wire::ServerOptions server_options{
      .host = arguments.text("--bind", "127.0.0.1"),
      .port = static_cast<uint16_t>(arguments.integer("--port", kDefaultPort, 0, UINT16_MAX)),
      .certificate_file = arguments.text("--tlsCertificateKeyFile"),
  };
  std::optional<ScratchFolder> scratch;
  if (arguments.has("--ephemeral")) {
    if (arguments.has("--store") || arguments.has(kStoreOperand.names)) {
      fail(Code::kInvalidOptions, "--ephemeral makes a store of its own; leave out --store");
    }
    scratch.emplace();
  } else if (client::is_server_address(arguments.store())) {
    fail(Code::kInvalidOptions, "serve needs a store file, not a server's address");
  } else {
    check_folder_of(arguments.store());
  }
  raise_open_file_limit();

  commands::Engine engine({
      .path = scratch ? fmt::format("{}/{}", scratch->path(), kEphemeralStore) : arguments.store(),
      .ephemeral = scratch.has_value(),
      .replica_set = arguments.text("--replSet"),
      .no_table_scan = arguments.has("--notablescan"),
      .log = log_line,
  });
  wire::Server server(engine, server_options);
  const StopOnSignals stop_on_signals(server);
  fmt::print("listening on {}\n", server.address());
  std::fflush(stdout);
  server.run();
  return 0;
}

}  // namespace

constinit const Command kServeCommand{
    .name = "serve",
    .summary = "Serve the store to MongoDB's drivers and tools",
    .flags = kServeFlags,
    .examples =
        "sheaf serve --store films.sheaf\n"
        "sheaf serve --ephemeral --port 0\n"
        "sheaf serve --bind 0.0.0.0 --tlsCertificateKeyFile server.pem",
    .run = serve,
};

}  // namespace sheaf::cli
