cmake_minimum_required(VERSION 3.21)
project(Weft VERSION 0.1.0 DESCRIPTION "Marked C and C++ loops on CPU threads, GPUs and MPI ranks" LANGUAGES C CXX)

option(WEFT_WERROR "Treat warnings in Weft's own code as errors" OFF)
option(WEFT_TESTS "Build Weft's tests" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release, RelWithDebInfo or MinSizeRel" FORCE)
  endif()
  find_program(WEFT_CCACHE ccache)
  if(WEFT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "${WEFT_CCACHE}")
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON) # The runtime is linked into users' shared libraries too.
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra>")
if(WEFT_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>")
endif()

# The build tree is laid out like an installation, so the wrappers and the CMake package find everything beside them.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/runtime/include/weft" "${PROJECT_BINARY_DIR}/include/weft" SYMBOLIC)

include(cmake/TranslatorDependencies.cmake)

add_subdirectory(runtime)
include(cmake/KernelFlags.cmake)
include(cmake/RuntimeLink.cmake)

add_subdirectory(translator)
add_subdirectory(translator/tools/wrapper)
include(cmake/Package.cmake)

if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
