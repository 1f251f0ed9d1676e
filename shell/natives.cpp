#include "shell/natives.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdlib>

#include "base/clock.h"
#include "base/random.h"
#include "base/table.h"
#include "bson/json.h"
#include "shell/scripts.h"

namespace sheaf::shell {
namespace {

using js::Arguments;

/// Evaluates each file of `shell/js` once, when it is first required.
constexpr std::string_view kLoader = R"(native => {
  const modules = new Map();
  return function require(name) {
    if (!modules.has(name)) {
      modules.set(name, {});
      native.compile(name)(modules.get(name), require, native);
    }
    return modules.get(name);
  };
})";

[[noreturn]] void leave(Host& host, int status) {
  host.connections.close_all();
  std::_Exit(status);
}

bool write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(file, bytes.data(), bytes.size()));
    if (written < 0) {
      return false;
    }
    bytes.remove_prefix(written);
  }
  return true;
}

// Scripts.

const char* text_of_script(std::string_view name) {
  const Script* script = find_by_name(kScripts, name);
  invariant(script != nullptr, "a script that is required is compiled in");
  return script->text;
}

js::Value embedded_text(Host& host, Arguments arguments) {
  return host.runtime.string(text_of_script(host.runtime.to_text(arguments[0])));
}

js::Value compile(Host& host, Arguments arguments) {
  const std::string name = host.runtime.to_text(arguments[0]);
  return host.runtime.evaluate(
      fmt::format("(function (exports, require, native) {{ 'use strict'; {}}})",
                  text_of_script(name)),
      "sheaf:" + name);
}

js::Value evaluate(Host& host, Arguments arguments) {
  return host.runtime.evaluate(host.runtime.to_text(arguments[0]),
                               host.runtime.to_text(arguments[1]));
}

js::Value syntax_error(Host& host, Arguments arguments) {
  return host.runtime.syntax_error(host.runtime.to_text(arguments[0]));
}

// Commands. Each takes a connection's number, a database's name and a command.

js::Value connect(Host& host, Arguments arguments) {
  const size_t number = host.connections.open(host.runtime.to_text(arguments[0]));
  return host.runtime.array({host.runtime.number(static_cast<double>(number)),
                             host.runtime.string(host.connections[number].default_database())});
}

class Request {
 public:
  Request(Host& host, Arguments arguments)
      : connections_(host.connections),
        number_(static_cast<size_t>(host.runtime.to_number(arguments[0]))),
        database_(host.runtime.to_text(arguments[1])) {
    host.converter->append_fields(command_, arguments[2]);
  }

  bson::Builder& command() { return command_; }
  bson::View send() { return connections_.run(number_, database_, command_.view()); }
  bson::View send(FunctionRef<void(bson::View)> watch) {
    return connections_.run_watched(number_, database_, command_.view(), watch);
  }

 private:
  Connections& connections_;
  size_t number_;
  std::string database_;
  bson::Builder command_;
};

js::Value run(Host& host, Arguments arguments) {
  return host.converter->to_script(Request(host, arguments).send());
}

/// Also takes a function, which gets the running operations for as long as the command lasts.
js::Value run_watched(Host& host, Arguments arguments) {
  return host.converter->to_script(Request(host, arguments).send([&](bson::View operations) {
    host.runtime.call(arguments[3], {host.converter->to_script(operations)});
  }));
}

/// Gives the first batch of a cursor alone, which spares converting the rest, or else the failure.
js::Value run_for_batch(Host& host, Arguments arguments) {
  const bson::View reply = Request(host, arguments).send();
  const bson::Value cursor = reply["cursor"];
  return host.converter->to_script(cursor.is_document() ? cursor.as_view()["firstBatch"] : reply);
}

/// Also takes a field's name, statements and a position, and sends in that field as many from there
/// on as one command may hold. Gives the reply and the position after them.
js::Value run_statements(Host& host, Arguments arguments) {
  const js::Runtime& runtime = host.runtime;
  Request request(host, arguments);
  bson::Builder& command = request.command().open_array(runtime.to_text(arguments[3]));
  const auto first = static_cast<size_t>(runtime.to_number(arguments[5]));
  const size_t end = std::min(runtime.length(arguments[4]), first + limits::kWriteBatchSize);
  size_t position = first;
  for (bson::Builder statement; position < end; ++position, statement.clear()) {
    host.converter->append_fields(statement, runtime.at(arguments[4], position));
    if (position > first && command.size() + statement.size() > limits::kDocumentBytes) {
      break;
    }
    command.push(statement.view());
  }
  command.close();
  return runtime.array(
      {host.converter->to_script(request.send()), runtime.number(static_cast<double>(position))});
}

// BSON.

js::Value new_object_id(Host& host, Arguments /*arguments*/) {
  return host.runtime.string(bson::ObjectId::generate().to_hex());
}

/// The decimal's own spelling, or undefined if there is no such decimal.
js::Value spell_decimal(Host& host, Arguments arguments) {
  const auto number = bson::Decimal::parse(host.runtime.to_text(arguments[0]));
  return number ? host.runtime.string(number->to_string()) : nullptr;
}

js::Value bson_size(Host& host, Arguments arguments) {
  bson::Builder document;
  host.converter->append_fields(document, arguments[0]);
  return host.runtime.number(document.view().size());
}

js::Value to_json(Host& host, Arguments arguments) {
  bson::Builder holder;
  host.converter->append(holder, "", arguments[0]);
  const bool relaxed = host.runtime.to_boolean(arguments[1]);
  return host.runtime.string(
      bson::to_json(holder.view().front().value,
                    relaxed ? bson::JsonStyle::kRelaxed : bson::JsonStyle::kCanonical));
}

js::Value from_json(Host& host, Arguments arguments) {
  return host.converter->to_script(bson::from_json(host.runtime.to_text(arguments[0])));
}

js::Value encode_text(Host& host, Arguments arguments) {
  return host.runtime.bytes(host.runtime.to_text(arguments[0]));
}

js::Value decode_text(Host& host, Arguments arguments) {
  return host.runtime.string(host.runtime.to_bytes(arguments[0]));
}

// The process and its files.

/// Takes the number of a standard stream, and text.
js::Value write_stream(Host& host, Arguments arguments) {
  CtrlC::check();
  const auto stream = static_cast<int>(host.runtime.to_number(arguments[0]));
  if (!write_all(stream, host.runtime.to_text(arguments[1]))) {
    if (errno == EPIPE) {
      leave(host, 128 + SIGPIPE);
    }
    fail_with_errno("write to", stream == STDOUT_FILENO ? "standard output" : "standard error");
  }
  return nullptr;
}

/// The width of a standard stream's terminal, or 0 if it has none.
js::Value terminal_columns(Host& host, Arguments arguments) {
  constexpr int kUsualColumns = 80;
  winsize size{};
  if (ioctl(static_cast<int>(host.runtime.to_number(arguments[0])), TIOCGWINSZ, &size) != 0) {
    return host.runtime.number(0);
  }
  return host.runtime.number(size.ws_col != 0 ? size.ws_col : kUsualColumns);
}

js::Value read_password(Host& host, Arguments /*arguments*/) {
  const char* password = getpass("Enter password: ");
  if (password == nullptr) {
    fail_with_errno("read", "a password");
  }
  return host.runtime.string(password);
}

js::Value read_file(Host& host, Arguments arguments) {
  const std::string path = host.runtime.to_text(arguments[0]);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes;
  std::array<char, 65536> chunk;
  while (file) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(file.get(), chunk.data(), chunk.size()));
    if (size == 0) {
      return host.runtime.bytes(bytes);
    }
    if (size < 0) {
      break;
    }
    bytes.append(chunk.data(), size);
    if (bytes.size() > limits::kShellFileBytes) {
      fail(Code::kOverflow, "cannot read {}: it has more than {} bytes", path,
           limits::kShellFileBytes);
    }
  }
  fail_with_errno("read", path);
}

/// Takes a path, bytes, and whether to append them.
js::Value write_file(Host& host, Arguments arguments) {
  const std::string path = host.runtime.to_text(arguments[0]);
  const std::string_view bytes = host.runtime.to_bytes(arguments[1]);
  const int mode = host.runtime.to_boolean(arguments[2]) ? O_APPEND : O_TRUNC;
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0666));
  if (!file || !write_all(file.get(), bytes)) {
    fail_with_errno("write", path);
  }
  return nullptr;
}

js::Value file_exists(Host& host, Arguments arguments) {
  return host.runtime.boolean(access(host.runtime.to_text(arguments[0]).c_str(), F_OK) == 0);
}

js::Value environment_variable(Host& host, Arguments arguments) {
  const char* value = std::getenv(host.runtime.to_text(arguments[0]).c_str());
  return value != nullptr ? host.runtime.string(value) : nullptr;
}

js::Value new_uuid(Host& host, Arguments /*arguments*/) {
  return host.runtime.bytes(random_uuid());
}

js::Value elapsed_milliseconds(Host& host, Arguments /*arguments*/) {
  static const Stopwatch since_first_asked;
  return host.runtime.number(since_first_asked.seconds() * 1000);
}

js::Value sleep(Host& host, Arguments arguments) {
  constexpr double kLongest = 1e12;
  const double milliseconds =
      std::fmin(std::fmax(host.runtime.to_number(arguments[0]), 0), kLongest);
  if (!host.ctrl_c.sleep(std::chrono::milliseconds(std::llround(milliseconds)))) {
    CtrlC::check();
  }
  return nullptr;
}

js::Value exit_process(Host& host, Arguments arguments) {
  leave(host, static_cast<int>(host.runtime.to_number(arguments[0])));
}

struct Native {
  std::string_view name;
  js::Value (*body)(Host& host, Arguments arguments);
};

constexpr std::array kNatives{
    Native{"bsonSize", bson_size},
    Native{"compile", compile},
    Native{"connect", connect},
    Native{"decodeText", decode_text},
    Native{"elapsedMilliseconds", elapsed_milliseconds},
    Native{"embeddedText", embedded_text},
    Native{"encodeText", encode_text},
    Native{"environmentVariable", environment_variable},
    Native{"evaluate", evaluate},
    Native{"exit", exit_process},
    Native{"fileExists", file_exists},
    Native{"fromJson", from_json},
    Native{"newObjectId", new_object_id},
    Native{"newUuid", new_uuid},
    Native{"readFile", read_file},
    Native{"readPassword", read_password},
    Native{"run", run},
    Native{"runForBatch", run_for_batch},
    Native{"runStatements", run_statements},
    Native{"runWatched", run_watched},
    Native{"sleep", sleep},
    Native{"spellDecimal", spell_decimal},
    Native{"syntaxError", syntax_error},
    Native{"terminalColumns", terminal_columns},
    Native{"toJson", to_json},
    Native{"write", write_stream},
    Native{"writeFile", write_file},
};
static_assert(names_are_unique(kNatives));

}  // namespace

js::Value load_scripts(Host& host) {
  js::Runtime& runtime = host.runtime;
  const js::Value native = runtime.object();
  runtime.set(native, js::String("version"), runtime.string(SHEAF_VERSION));
  for (const Native& row : kNatives) {
    runtime.set(native, js::String(row.name), runtime.function([&host, &row](Arguments arguments) {
      return row.body(host, arguments);
    }));
  }
  const js::Value require = runtime.call(runtime.evaluate(kLoader, "sheaf:loader"), {native});
  host.converter.emplace(runtime, runtime.call(require, {runtime.string("marshal.js")}));
  return runtime.call(require, {runtime.string("main.js")});
}

}  // namespace sheaf::shell
