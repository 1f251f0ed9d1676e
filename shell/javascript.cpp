#include "shell/javascript.h"

#include <sys/resource.h>
#include <unicode/ustring.h>

#include <algorithm>

#include "base/error.h"

namespace sheaf::shell::js {
namespace {

constexpr UChar32 kReplacementCharacter = 0xFFFD;
constexpr double kWatchdogSeconds = 0.02;
constexpr rlim_t kAddressSpaceGibibytes = 8;

/// The engine reserves address space for its heap and its compiled code, and aborts without it.
JSGlobalContextRef create_context() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < kAddressSpaceGibibytes << 30) {
    fail(Code::kExceededMemoryLimit,
         "the shell's JavaScript engine reserves (and does not use) {} GiB of address space; raise "
         "the limit with 'ulimit -v'",
         kAddressSpaceGibibytes);
  }
  return JSGlobalContextCreate(nullptr);
}

JSStringRef create_string(std::string_view text) {
  // Only this call makes the engine's compact strings, and it stops at a null byte.
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte != 0 && byte < 0x80; })) {
    return JSStringCreateWithUTF8CString(std::string(text).c_str());
  }
  std::u16string units(text.size(), u'\0');
  int32_t length = 0;
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8WithSub(units.data(), static_cast<int32_t>(units.size()), &length, text.data(),
                       static_cast<int32_t>(text.size()), kReplacementCharacter, nullptr, &status);
  return JSStringCreateWithCharacters(reinterpret_cast<const JSChar*>(units.data()), length);
}

std::string text_of(JSStringRef string) {
  const auto* units = reinterpret_cast<const char16_t*>(JSStringGetCharactersPtr(string));
  const auto count = static_cast<int32_t>(JSStringGetLength(string));
  std::string text;
  int32_t size = count;
  // One byte for each unit is right for ASCII. Other text learns its size from the first try.
  do {
    text.resize(size);
    UErrorCode status = U_ZERO_ERROR;
    u_strToUTF8WithSub(text.data(), size, &size, units, count, kReplacementCharacter, nullptr,
                       &status);
  } while (size > std::ssize(text));
  return text;
}

/// Every call of the API takes the engine's lock, which is cheap only if it is held already.
class Lock {
 public:
  explicit Lock(JSContextRef context) : context_(context) { JSLock(context_); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { JSUnlock(context_); }

 private:
  JSContextRef context_;
};

}  // namespace

String::String(std::string_view text) : string_(create_string(text)) {}

struct Runtime::Native {
  static Value call(JSContextRef context, JSObjectRef callee, JSObjectRef /*receiver*/,
                    size_t count, const Value* arguments, Value* exception) {
    const Lock lock(context);
    auto& [runtime, body] =
        *static_cast<std::pair<Runtime*, Function>*>(JSObjectGetPrivate(callee));
    try {
      if (const Value result = body(Arguments({arguments, count}, runtime->undefined()))) {
        return result;
      }
    } catch (const Thrown& thrown) {
      *exception = thrown.value.get();
    } catch (const std::exception& error) {
      *exception = runtime->error_from(error);
    }
    return runtime->undefined();
  }
};

template <typename Call>
auto Runtime::checked(Call call) const {
  Value exception = nullptr;
  const auto result = call(&exception);
  if (exception != nullptr) [[unlikely]] {
    throw Thrown{root(exception)};
  }
  return result;
}

Runtime::Runtime() : context_(create_context()) {
  JSClassDefinition definition{};
  definition.callAsFunction = Native::call;
  native_class_ = JSClassCreate(&definition);
}

Value Runtime::string(std::string_view text) const {
  return JSValueMakeString(context_, String(text).get());
}

Value Runtime::bytes(std::string_view bytes) const {
  JSObjectRef array = checked([&](Value* thrown) {
    return JSObjectMakeTypedArray(context_, kJSTypedArrayTypeUint8Array, bytes.size(), thrown);
  });
  std::ranges::copy(bytes,
                    static_cast<char*>(JSObjectGetTypedArrayBytesPtr(context_, array, nullptr)));
  return array;
}

Value Runtime::array(std::initializer_list<Value> items) const {
  return checked([&](Value* thrown) {
    return JSObjectMakeArray(context_, items.size(), items.begin(), thrown);
  });
}

Value Runtime::function(Function body) {
  return JSObjectMake(context_, native_class_, &functions_.emplace_back(this, std::move(body)));
}

Rooted Runtime::root(Value value) const {
  JSValueProtect(context_, value);
  return {value, [context = context_](Value kept) { JSValueUnprotect(context, kept); }};
}

double Runtime::to_number(Value value) const {
  return checked([&](Value* thrown) { return JSValueToNumber(context_, value, thrown); });
}

std::string Runtime::to_text(Value value) const {
  const String string(
      checked([&](Value* thrown) { return JSValueToStringCopy(context_, value, thrown); }));
  return text_of(string.get());
}

std::string_view Runtime::to_bytes(Value value) const {
  if (JSValueGetTypedArrayType(context_, value, nullptr) != kJSTypedArrayTypeUint8Array) {
    fail(Code::kTypeMismatch, "expected a Uint8Array");
  }
  JSObjectRef array = to_object(value);
  return {static_cast<const char*>(JSObjectGetTypedArrayBytesPtr(context_, array, nullptr)) +
              JSObjectGetTypedArrayByteOffset(context_, array, nullptr),
          JSObjectGetTypedArrayByteLength(context_, array, nullptr)};
}

JSObjectRef Runtime::to_object(Value value) const {
  return checked([&](Value* thrown) { return JSValueToObject(context_, value, thrown); });
}

Value Runtime::get(Value object, std::string_view name) const {
  return checked([&](Value* thrown) {
    return JSObjectGetProperty(context_, to_object(object), String(name).get(), thrown);
  });
}

Value Runtime::at(Value array, size_t index) const {
  return checked([&](Value* thrown) {
    return JSObjectGetPropertyAtIndex(context_, to_object(array), index, thrown);
  });
}

size_t Runtime::length(Value array) const {
  return static_cast<size_t>(to_number(checked([&](Value* thrown) {
    return JSObjectGetProperty(context_, to_object(array), length_name_.get(), thrown);
  })));
}

void Runtime::set(Value object, const String& name, Value value) const {
  JSObjectSetProperty(context_, to_object(object), name.get(), value, 0, nullptr);
}

void Runtime::set_at(Value array, size_t index, Value value) const {
  JSObjectSetPropertyAtIndex(context_, to_object(array), index, value, nullptr);
}

Value Runtime::call(Value function, std::initializer_list<Value> arguments) const {
  const Value result = checked([&](Value* thrown) {
    return JSObjectCallAsFunction(context_, to_object(function), nullptr, arguments.size(),
                                  arguments.begin(), thrown);
  });
  invariant(result != nullptr, "what the shell calls is a function");
  return result;
}

Value Runtime::evaluate(std::string_view source, std::string_view name, int first_line) const {
  return checked([&](Value* thrown) {
    return JSEvaluateScript(context_, String(source).get(), nullptr, String(name).get(), first_line,
                            thrown);
  });
}

Value Runtime::syntax_error(std::string_view source) const {
  Value error = null();
  JSCheckScriptSyntax(context_, String(source).get(), nullptr, 1, &error);
  return error;
}

Value Runtime::error_from(const std::exception& error) const {
  const Value message = string(error.what());
  JSObjectRef thrown = JSObjectMakeError(context_, 1, &message, nullptr);
  // A script that is being stopped can make no object.
  if (thrown == nullptr) {
    return message;
  }
  if (const auto* ours = dynamic_cast<const Error*>(&error)) {
    JSObjectSetProperty(context_, thrown, String("code").get(),
                        number(static_cast<int>(ours->code())), 0, nullptr);
  }
  return thrown;
}

void Runtime::stop_when(std::function<bool()> must_stop) {
  must_stop_ = std::move(must_stop);
  arm_watchdog();
}

/// The limit fires once, so its callback sets it again.
void Runtime::arm_watchdog() {
  const auto expired = [](JSContextRef /*context*/, void* data) {
    auto& runtime = *static_cast<Runtime*>(data);
    runtime.arm_watchdog();
    return runtime.must_stop_();
  };
  JSContextGroupSetExecutionTimeLimit(JSContextGetGroup(context_), kWatchdogSeconds, expired, this);
}

void Runtime::on_unhandled_rejection(Value handler) const {
  JSGlobalContextSetUnhandledRejectionCallback(context_, to_object(handler), nullptr);
}

}  // namespace sheaf::shell::js
