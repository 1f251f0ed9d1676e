#include "cli/care_commands.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "base/limits.h"
#include "base/worker_pool.h"
#include "catalog/check.h"
#include "catalog/salvage.h"
#include "catalog/unfinished_work.h"
#include "client/client.h"
#include "storage/copy.h"
#include "transfer/console.h"

namespace sheaf::cli {
namespace {

using catalog::CollectionReport;
using catalog::IndexReport;
using catalog::StoreReport;

constexpr std::array kCompactFlags{kStoreOperand};

constexpr std::array kCheckFlags{
    kStoreOperand,
    Flag{"--repair", "", "Rebuild the indexes that disagree with their documents"},
    Flag{"--salvage", "NEW", "Copy every readable document into the new store NEW"},
};

constexpr std::array kBackupFlags{
    Flag{"TARGET", "", "The new file", Flag::Use::kRequired},
};

std::string existing_store(const Arguments& arguments) {
  std::string path = arguments.store();
  if (client::is_server_address(path)) {
    fail(Code::kInvalidOptions, "this command needs a store file, not a server's address");
  }
  std::error_code unknown;
  if (!std::filesystem::exists(path, unknown) && !unknown) {
    fail(Code::kNonExistentPath, "there is no store at {}; name one with --store", path);
  }
  if (std::filesystem::is_regular_file(path, unknown) && std::filesystem::is_empty(path, unknown)) {
    fail(Code::kUnsupportedFormat, "{} is empty: it was never written to, or is truncated", path);
  }
  return path;
}

/// Names in a store are anyone's text, which must not drive the terminal.
template <typename... Values>
void say(fmt::format_string<Values...> format, Values&&... values) {
  fmt::print("{}\n", transfer::printable(fmt::format(format, std::forward<Values>(values)...)));
}

struct Resources {
  Interrupt interrupt;
  catalog::Progress progress;
  catalog::BuildResources for_builds{available_threads(), limits::kDefaultMemoryBudget, interrupt,
                                     progress};
};

void print(const StoreReport& report) {
  for (const CollectionReport& collection : report.collections) {
    const std::string& name = collection.name.full();
    if (collection.is_clean()) {
      say("{}: ok, documents: {}, indexes: {}", name, collection.records,
          collection.indexes.size());
    }
    for (const std::string& warning : collection.warnings) {
      say("{}: {}", name, warning);
    }
    for (const std::string& fault : collection.faults) {
      say("{}: DAMAGED: {}", name, fault);
    }
    for (const IndexReport& index : collection.indexes) {
      for (const std::string& fault : index.faults) {
        say("{}, index {}: DAMAGED: {}", name, index.name, fault);
      }
    }
  }
  for (const std::string& fault : report.faults) {
    say("the file: DAMAGED: {}", fault);
  }
}

void repair(catalog::Catalog& catalog, const StoreReport& report, const Resources& resources) {
  for (const CollectionReport& collection : report.collections) {
    for (const IndexReport& index : collection.indexes) {
      if (!index.faults.empty()) {
        catalog::rebuild_index(catalog, collection.name, index.name, resources.for_builds);
        say("{}, index {}: rebuilt", collection.name.full(), index.name);
      }
    }
  }
}

int salvage(const std::string& source, const std::string& target) {
  Resources resources;
  const catalog::SalvageReport report = catalog::salvage(source, target, resources.for_builds);
  uint64_t copied = 0;
  for (const catalog::SalvageReport::Saved& saved : report.collections) {
    copied += saved.copied;
    say("{}: copied: {}, lost: {}", saved.name.full(), saved.copied,
        saved.expected >= saved.copied ? std::to_string(*saved.expected - saved.copied)
                                       : "unknown");
  }
  for (const std::string& loss : report.losses) {
    say("{}", loss);
  }
  say("{} holds {} documents{}", target, copied, report.is_complete() ? "; nothing was lost" : "");
  return report.is_complete() ? 0 : 1;
}

int check(const Arguments& arguments) {
  const std::string path = existing_store(arguments);
  if (arguments.has("--salvage")) {
    if (arguments.has("--repair") || arguments.text("--salvage").empty()) {
      fail(Code::kInvalidOptions, "--salvage takes the name of a new file, and no --repair");
    }
    return salvage(path, arguments.text("--salvage"));
  }
  storage::Store store(path, true);
  catalog::Catalog catalog(store);
  Resources resources;
  StoreReport report = catalog::check_store(catalog, resources.interrupt);
  print(report);
  if (!report.is_clean() && report.is_repairable() && arguments.has("--repair")) {
    repair(catalog, report, resources);
    report = catalog::check_store(catalog, resources.interrupt);
    print(report);
  }
  if (!report.is_clean()) {
    fail(Code::kDataCorruptionDetected, "{} is damaged; {}", path,
         report.is_repairable()
             ? "every document is intact, and `sheaf check --repair` rebuilds the indexes"
             : "stop writing to it; `sheaf check --salvage NEW` copies out what is left");
  }
  say("{} is clean", path);
  return 0;
}

int backup(const Arguments& arguments) {
  storage::Store store(existing_store(arguments), true);
  const std::string target = arguments.text("TARGET");
  say("backed up {} to {}: {} bytes", store.path(), target, storage::back_up(store, target));
  return 0;
}

int compact(const Arguments& arguments) {
  const std::string path = existing_store(arguments);
  {
    storage::Store store(path, true);
    catalog::Catalog catalog(store);
    catalog::reclaim_abandoned_work(catalog);
  }
  const uint64_t before = std::filesystem::file_size(path);
  say("compacted {} from {} to {} bytes", path, before, storage::compact(path));
  return 0;
}

void report_crash(int number) {
  const std::string_view name = number == SIGBUS    ? "SIGBUS"
                                : number == SIGSEGV ? "SIGSEGV"
                                : number == SIGFPE  ? "SIGFPE"
                                                    : "SIGABRT";
  for (const std::string_view text :
       {std::string_view("sheaf: stopped by "), name,
        std::string_view(". The store may be damaged or truncated: run `sheaf check`. If that "
                         "finds it clean, memory ran out or this is a fault in Sheaf.\n")}) {
    std::ignore = write(STDERR_FILENO, text.data(), text.size());
  }
  _exit(1);
}

}  // namespace

void explain_crashes() {
  struct sigaction action{};
  action.sa_handler = report_crash;
  for (const int number : {SIGBUS, SIGSEGV, SIGFPE, SIGABRT}) {
    // A sanitizer's own handler says more.
    if (struct sigaction present{};
        sigaction(number, nullptr, &present) == 0 && present.sa_handler == SIG_DFL) {
      sigaction(number, &action, nullptr);
    }
  }
}

constinit const Command kCheckCommand{
    .name = "check",
    .summary = "Verify every page, document and index, and mend or rescue a damaged store",
    .flags = kCheckFlags,
    .examples =
        "sheaf check --store films.sheaf\n"
        "sheaf check --repair\n"
        "sheaf check --salvage rescued.sheaf",
    .run = check,
};

constinit const Command kBackupCommand{
    .name = "backup",
    .summary = "Copy a snapshot of the store to a new file, while others go on writing",
    .flags = kBackupFlags,
    .examples = "sheaf backup --store films.sheaf monday.sheaf",
    .run = backup,
};

constinit const Command kCompactCommand{
    .name = "compact",
    .summary = "Give the store's free space back to the disk; nothing else may have it open",
    .flags = kCompactFlags,
    .examples = "sheaf compact --store films.sheaf",
    .run = compact,
};

}  // namespace sheaf::cli
