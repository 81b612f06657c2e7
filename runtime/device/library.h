// A shared library that is opened privately, and stays open.
#pragma once

#include <dlfcn.h>

namespace weft {

class Library {
public:
  explicit Library(const char* name) : handle_(dlopen(name, RTLD_LAZY | RTLD_LOCAL)), complete_(handle_ != nullptr) {}

  template <class Function> void bind(Function*& function, const char* name) {
    function = handle_ ? reinterpret_cast<Function*>(dlsym(handle_, name)) : nullptr;
    complete_ &= function != nullptr;
  }

  // Prefers the definition that a linked program would get.
  template <class Function> void bind_global_first(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
    if (!function)
      bind(function, name);
  }

  // Whether it is there, with every function that was asked for.
  [[nodiscard]] bool is_complete() const { return complete_; }

private:
  void* handle_;
  bool complete_;
};

} // namespace weft
