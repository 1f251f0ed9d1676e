#include "base/lazy_library.h"

#include <dlfcn.h>

#include "base/error.h"

namespace sheaf {

void* find_in_library(const char* library, const char* symbol) {
  void* handle = dlopen(library, RTLD_LAZY);
  void* address = handle == nullptr ? nullptr : dlsym(handle, symbol);
  if (address == nullptr) {
    fail(Code::kOperationFailed, "this needs the library {}; install its package ({})", library,
         dlerror());
  }
  return address;
}

}  // namespace sheaf
