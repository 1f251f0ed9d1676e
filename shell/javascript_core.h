#pragma once

#include <JavaScriptCore/JavaScript.h>

#include "base/lazy_library.h"

// The library exports these, but their headers are not installed.
extern "C" {
void JSLock(JSContextRef context);
void JSUnlock(JSContextRef context);
void JSContextGroupSetExecutionTimeLimit(JSContextGroupRef group, double seconds,
                                         bool (*must_stop)(JSContextRef, void*), void* data);
void JSGlobalContextSetUnhandledRejectionCallback(JSGlobalContextRef context, JSObjectRef function,
                                                  JSValueRef* exception);
}

/// The functions of JavaScriptCore that are used. It brings GLib with it, and a server or an import
/// has no use for either.
namespace sheaf::shell {

inline constexpr const char* kJavaScriptCore = "libjavascriptcoregtk-4.1.so.0";

SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSCheckScriptSyntax);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSClassCreate);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSContextGetGroup);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSContextGroupSetExecutionTimeLimit);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSEvaluateScript);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSGlobalContextCreate);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSGlobalContextSetUnhandledRejectionCallback);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSLock);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSObjectCallAsFunction);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSObjectGetPrivate);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSObjectGetProperty);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSObjectGetPropertyAtIndex);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSObjectGetPrototype);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSObjectGetTypedArrayByteLength);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSObjectGetTypedArrayByteOffset);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSObjectGetTypedArrayBytesPtr);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSObjectMake);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSObjectMakeArray);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSObjectMakeError);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSObjectMakeTypedArray);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSObjectSetProperty);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSObjectSetPropertyAtIndex);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSObjectSetPrototype);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSStringCreateWithCharacters);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSStringCreateWithUTF8CString);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSStringGetCharactersPtr);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSStringGetLength);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSStringRelease);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSUnlock);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSValueGetType);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSValueGetTypedArrayType);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSValueMakeBoolean);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSValueMakeNull);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSValueMakeNumber);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSValueMakeString);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSValueMakeUndefined);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSValueProtect);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSValueToBoolean);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSValueToNumber);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSValueToObject);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSValueToStringCopy);
SHEAF_LAZY_FUNCTION(kJavaScriptCore, JSValueUnprotect);

}  // namespace sheaf::shell
