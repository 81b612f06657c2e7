#include "kernels.h"

#include <algorithm>
#include <atomic>

namespace weft::test {
namespace {

void add_to(double* sum, double addend) { *sum += addend; }

#define WEFT_ON_CPU(name, ...)                                                                                         \
  void name##_on_cpu(double* a, [[maybe_unused]] double* b, [[maybe_unused]] Index n, [[maybe_unused]] Index p,        \
                     Index begin, Index end) {                                                                         \
    for (Index i = begin; i < end; i++) {                                                                              \
      __VA_ARGS__                                                                                                      \
    }                                                                                                                  \
  }
WEFT_TEST_KERNELS(WEFT_ON_CPU)

void first_to_last_on_cpu(double* a, Index n, Index /*begin*/, Index /*end*/) { a[n - 1] += a[0]; }

void reverse_rows_on_cpu(Rows<double> a, double* row, Index n, Index begin, Index end) {
  for (Index i = begin; i < end; i++) {
    std::reverse_copy(a[i], a[i] + n, row);
    std::copy_n(row, n, a[i]);
  }
}

void add_up_on_cpu(const double* a, Span* partial, Index begin, Index end) {
  *partial = {0, begin, end - 1};
  for (Index i = begin; i < end; i++)
    partial->sum += a[i];
}

void join(void* earlier, const void* later) {
  static_cast<Span*>(earlier)->sum += static_cast<const Span*>(later)->sum;
  static_cast<Span*>(earlier)->last = static_cast<const Span*>(later)->last;
}

void product_on_cpu(double* c, const double* a, const double* b, Index ci, Index cj, Index ai, Index ak, Index bk,
                    Index bj, Index n, Index depth, double alpha, Index begin, Index end) {
  std::atomic_ref(cpu_product_calls)++;
  for (Index i = begin; i < end; i++)
    for (Index j = 0; j < n; j++)
      for (Index k = 0; k < depth; k++)
        c[i * ci + j * cj] += alpha * a[i * ai + k * ak] * b[k * bk + j * bj];
}

} // namespace

int cpu_product_calls = 0;

#define WEFT_DEFINE(name, ...)                                                                                         \
  constexpr Kernel name{#name, 1, on_cpu<name##_on_cpu>, nullptr, Mapping::split_on_x, false, false};
WEFT_TEST_KERNELS(WEFT_DEFINE)

constexpr Kernel first_to_last{"first_to_last", 1, on_cpu<first_to_last_on_cpu>, nullptr, Mapping::host, false, false};
constexpr Kernel reverse_rows{"reverse_rows", 1, on_cpu<reverse_rows_on_cpu>, nullptr, Mapping::split_on_x, true, true};
constexpr Kernel add_up{"add_up", 1,     on_cpu<add_up_on_cpu>, nullptr, Mapping::block_per_iteration,
                        true,     false, sizeof(Span),          join};
constexpr Kernel product{"product", 1, on_cpu<product_on_cpu>, nullptr, Mapping::split_on_y, false, false};
constexpr Kernel misnamed{"misnamed", 1, on_cpu<wrong_on_cpu>, nullptr, Mapping::split_on_x, false, false};

#define WEFT_IN_OPENCL(name, ...)                                                                                      \
  "kernel void " #name "(ARRAY(a), ARRAY(b), Index n, Index p, Index begin, Index end) {"                              \
  "  a += a_offset, b += b_offset; EACH(i, 0, begin, end) {" #__VA_ARGS__ "}}\n"

constexpr const char* opencl_source = R"(
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define ARRAY(name) global double* name, long name##_offset
#define EACH(i, axis, begin, end) for (Index i = begin + get_global_id(axis); i < end; i += get_global_size(axis))

void add_to(global double* sum, double addend) {
  for (long seen = 0, old = 1; seen != old;) {
    old = seen;
    seen = atom_cmpxchg((global long*)sum, old, as_long(as_double(old) + addend));
  }
}

kernel void reverse_rows(ARRAY(a), global double* scratch, Index n, Index begin, Index end) {
  global double* row = scratch + get_global_id(0) * n;
  EACH(i, 0, begin, end) {
    for (Index j = 0; j < n; j++) row[j] = a[a_offset + i * n + n - 1 - j];
    for (Index j = 0; j < n; j++) a[a_offset + i * n + j] = row[j];
  }
}

typedef struct { double sum; long first, last; } Span;
kernel void add_up(ARRAY(a), global Span* partials, Index begin, Index end) {
  if (get_local_id(0) != 0) return;
  const long block = get_group_id(0), blocks = get_num_groups(0), size = end - begin;
  Span span = {0, begin + size * block / blocks, begin + size * (block + 1) / blocks - 1};
  for (long i = span.first; i <= span.last; i++) span.sum += a[a_offset + i];
  partials[block] = span;
}

kernel void product(ARRAY(c), ARRAY(a), ARRAY(b), Index ci, Index cj, Index ai, Index ak, Index bk, Index bj, Index n,
                    Index depth, double alpha, Index begin, Index end) {
  EACH(i, 1, begin, end) EACH(j, 0, 0, n)
    for (Index k = 0; k < depth; k++)
      c[c_offset + i * ci + j * cj] += alpha * a[a_offset + i * ai + k * ak] * b[b_offset + k * bk + j * bj];
}
)" WEFT_TEST_KERNELS(WEFT_IN_OPENCL);

} // namespace weft::test
