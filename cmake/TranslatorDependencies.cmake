# Finds Clang and LLVM 19, and defines the imported target `isl`.

# Asking for LLVM first pins the version; Clang's package lies beside it.
find_package(LLVM 19.1 CONFIG QUIET HINTS /usr/lib/llvm-19)
if(LLVM_FOUND)
  find_package(Clang CONFIG QUIET HINTS "${LLVM_LIBRARY_DIR}/cmake/clang" NO_DEFAULT_PATH)
endif()
if(NOT Clang_FOUND)
  message(FATAL_ERROR "Weft needs the development files of LLVM and Clang 19. "
                      "Run scripts/build, which installs them, or pass -DLLVM_DIR=<prefix>/lib/cmake/llvm.")
endif()

find_path(ISL_INCLUDE_DIR isl/cpp.h)
find_library(ISL_LIBRARY isl)
if(NOT ISL_INCLUDE_DIR OR NOT ISL_LIBRARY)
  message(FATAL_ERROR "Weft needs isl with its C++ bindings. Run scripts/build, or install libisl-dev.")
endif()
add_library(isl UNKNOWN IMPORTED)
set_target_properties(isl PROPERTIES IMPORTED_LOCATION "${ISL_LIBRARY}"
                                     INTERFACE_INCLUDE_DIRECTORIES "${ISL_INCLUDE_DIR}")
