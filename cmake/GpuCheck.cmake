# The CMakeLists.txt of a folder from `scripts/gpu-check pack`. It builds the runtime, and writes the flags and
# libraries that generated files need into settings/, one word a line.
cmake_minimum_required(VERSION 3.21)
project(WeftGpuCheck LANGUAGES C CXX)

add_subdirectory(runtime)
include(cmake/KernelFlags.cmake)
include(cmake/RuntimeLink.cmake)

foreach(name NVCC HOST_FLAGS NVCC_FLAGS ACPP_FLAGS OBJCOPY_FLAGS RUNTIME_ARCHIVES SYSTEM_LIBRARIES MPI_LIBRARIES)
  list(JOIN WEFT_${name} "\n" lines)
  file(WRITE "${PROJECT_BINARY_DIR}/settings/${name}" "${lines}")
endforeach()
