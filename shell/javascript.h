#pragma once

#include <functional>
#include <initializer_list>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "shell/javascript_core.h"

/// JavaScriptCore's C API, with exceptions and UTF-8.
///
/// The collector sees the stack but not the C++ heap: a value kept anywhere else must be `Rooted`.
namespace sheaf::shell::js {

using Value = JSValueRef;

/// Text in the engine's own form, as property names need it.
class String {
 public:
  /// Bytes that are not UTF-8 become U+FFFD.
  explicit String(std::string_view text);
  /// Takes over a reference.
  explicit String(JSStringRef string) : string_(string) {}

  JSStringRef get() const { return string_.get(); }

 private:
  struct Release {
    void operator()(JSStringRef string) const { JSStringRelease(string); }
  };

  std::unique_ptr<OpaqueJSString, Release> string_;
};

/// Keeps a value from the collector.
using Rooted = std::shared_ptr<const OpaqueJSValue>;

/// What a script threw, on its way through C++.
struct Thrown {
  Rooted value;
};

/// The arguments of a call from a script. Those that it left out are undefined.
class Arguments {
 public:
  Arguments(std::span<const Value> given, Value undefined) : given_(given), undefined_(undefined) {}
  Value operator[](size_t position) const {
    return position < given_.size() ? given_[position] : undefined_;
  }

 private:
  std::span<const Value> given_;
  Value undefined_;
};

/// One global scope, for one thread. Whatever runs a script's code may throw Thrown.
class Runtime {
 public:
  /// May return null for undefined. An Error that it throws becomes the script's, with its `code`.
  using Function = std::function<Value(Arguments)>;

  Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  JSContextRef context() const { return context_; }

  Value undefined() const { return JSValueMakeUndefined(context_); }
  Value null() const { return JSValueMakeNull(context_); }
  Value boolean(bool truth) const { return JSValueMakeBoolean(context_, truth); }
  Value number(double number) const { return JSValueMakeNumber(context_, number); }
  Value string(std::string_view text) const;
  /// A Uint8Array with a copy of `bytes`.
  Value bytes(std::string_view bytes) const;
  Value object() const { return JSObjectMake(context_, nullptr, nullptr); }
  Value array(std::initializer_list<Value> items = {}) const;
  Value function(Function body);
  Rooted root(Value value) const;

  bool to_boolean(Value value) const { return JSValueToBoolean(context_, value); }
  double to_number(Value value) const;
  /// Half of a surrogate pair becomes U+FFFD.
  std::string to_text(Value value) const;
  /// What a Uint8Array holds, until the script next runs.
  std::string_view to_bytes(Value value) const;

  Value get(Value object, std::string_view name) const;
  Value at(Value array, size_t index) const;
  size_t length(Value array) const;
  void set(Value object, const String& name, Value value) const;
  void set_at(Value array, size_t index, Value value) const;
  Value call(Value function, std::initializer_list<Value> arguments) const;

  /// Runs `source` in the global scope. Stack traces give `name`, and count from `first_line`.
  Value evaluate(std::string_view source, std::string_view name, int first_line = 1) const;
  /// The SyntaxError that `source` has, or null.
  Value syntax_error(std::string_view source) const;

  /// Has running scripts ask `must_stop` many times a second, and end uncatchably if so.
  void stop_when(std::function<bool()> must_stop);
  /// Calls `handler(promise, reason)` for each rejection that nothing handles.
  void on_unhandled_rejection(Value handler) const;

 private:
  struct Native;

  /// Gives what `call(&exception)` does, or throws what it left there.
  template <typename Call>
  auto checked(Call call) const;
  JSObjectRef to_object(Value value) const;
  Value error_from(const std::exception& error) const;
  void arm_watchdog();

  /// Never released: the process ends with the shell, and taking the heap apart only delays that.
  JSGlobalContextRef context_;
  JSClassRef native_class_;
  String length_name_{"length"};
  std::list<std::pair<Runtime*, Function>> functions_;
  std::function<bool()> must_stop_;
};

}  // namespace sheaf::shell::js
