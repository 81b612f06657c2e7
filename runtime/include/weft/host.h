// The one header of a generated host file.
#pragma once

#include <weft/arithmetic.h>
#include <weft/entry.h>

// Without -march, a kernel is built for three instruction sets, and the loader picks one.
#if defined(__x86_64__) && !defined(__AVX2__) && (!defined(__clang__) || __clang_major__ >= 19) &&                     \
    !defined(__SANITIZE_THREAD__)
#define WEFT_CPU_KERNEL __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define WEFT_CPU_KERNEL
#endif

// A kernel need not use all its bounds, and a SIMD loop that stays scalar is no fault of the user's.
#pragma GCC diagnostic ignored "-Wunused-parameter"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

// An `exact` function fuses no multiply-add, and calls no vector library. GCC takes the request before the function,
// and Clang inside it.
#ifdef __clang__
#define WEFT_EXACT                                                                                                     \
  __attribute__((no_builtin("exp", "expf", "log", "logf", "sin", "sinf", "cos", "cosf", "tan", "tanf", "pow", "powf")))
#define WEFT_EXACT_BODY _Pragma("clang fp contract(off)")
#else
#define WEFT_EXACT __attribute__((optimize("fp-contract=off")))
#define WEFT_EXACT_BODY
#endif

// Define WEFT_WITH_CUDA when the generated .cu file is linked too.
#ifdef WEFT_WITH_CUDA
#define WEFT_IF_CUDA(function) function
#else
#define WEFT_IF_CUDA(function) nullptr
#endif

namespace weft {

// A member of one of the program's objects, or null if the pointer that leads to the object is null.
inline char* member(const void* object, Index offset) {
  return object ? static_cast<char*>(const_cast<void*>(object)) + offset : nullptr;
}

template <class T> T load(const void* address) {
  T value{};
  if (address)
    std::memcpy(&value, address, sizeof value);
  return value;
}

inline void use(weft_scope* scope, const void* address, std::size_t bytes) {
  weft_use_bytes(scope, reinterpret_cast<unsigned long>(address), bytes);
}

// A std::vector begins with pointers to its first element and past its last.
inline const char* vector_end(const void* vector) { return load<const char*>(member(vector, sizeof(char*))); }

inline Index vector_size(const void* vector, Index element_size) {
  return (vector_end(vector) - load<const char*>(vector)) / element_size;
}

// These two take a vector of vectors.
inline Index first_row_size(const void* rows, Index element_size) {
  return vector_size(rows, 1) > 0 ? vector_size(load<const char*>(rows), element_size) : 0;
}

inline bool rows_are_alike(const void* rows) {
  for (const char* row = load<const char*>(rows); row != vector_end(rows); row += 3 * sizeof(char*))
    if (vector_size(row, 1) != first_row_size(rows, 1))
      return false;
  return true;
}

} // namespace weft
