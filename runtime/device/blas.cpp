#include "device/blas.h"

#include "core/region.h"
#include "device/grid.h"
#include "device/library.h"
#include "device/thread_pool.h"

#include <algorithm>
#include <mutex>
#include <sched.h>

namespace weft {
namespace {

constexpr int column_major = 102, not_transposed = 111, transposed = 112; // CBLAS's enumerators.
constexpr int pthread_build = 1;                                          // From openblas_get_parallel.
constexpr int max_concurrent_calls = 48; // Each takes one of OpenBLAS's buffers, of which it has at least 50.

template <class T>
using CblasGemm = void(int, int, int, int, int, int, T, const void*, int, const void*, int, T, void*, int);

class OpenBlas {
public:
  // Null if there is none.
  static OpenBlas* get() {
    static OpenBlas* const blas = load();
    return blas;
  }

  // Only the pthread build is sure to allow it.
  [[nodiscard]] bool allows_concurrent_calls() const { return get_parallel_() == pthread_build; }

  // Between these, OpenBLAS starts no threads. The program may use the same library, so its setting comes back.
  void lock() {
    mutex_.lock();
    if (!allows_concurrent_calls())
      return;
    if (users_++ == 0 && (programs_threads_ = get_threads_()) != 1)
      set_threads_(1);
    mutex_.unlock();
  }
  void unlock() {
    if (allows_concurrent_calls()) {
      mutex_.lock();
      if (--users_ == 0 && programs_threads_ != 1)
        set_threads_(programs_threads_);
    }
    mutex_.unlock();
  }

  void run(const Gemm& gemm) const {
    if (gemm.type == Type::f32)
      call<float>(sgemm_, gemm);
    else
      call<double>(dgemm_, gemm);
  }

private:
  static OpenBlas* load() {
    // As it loads, OpenBLAS starts a spinning thread for each further core that this thread may use.
    cpu_set_t allowed, one;
    CPU_ZERO(&one);
    CPU_SET(std::max(sched_getcpu(), 0), &one);
    const bool narrowed =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 && sched_setaffinity(0, sizeof one, &one) == 0;
    Library library("libopenblas.so.0");
    static constinit OpenBlas blas;
    library.bind(blas.sgemm_, "cblas_sgemm");
    library.bind(blas.dgemm_, "cblas_dgemm");
    library.bind(blas.get_parallel_, "openblas_get_parallel");
    library.bind(blas.get_threads_, "openblas_get_num_threads");
    library.bind(blas.set_threads_, "openblas_set_num_threads");
    if (narrowed)
      sched_setaffinity(0, sizeof allowed, &allowed);
    return library.is_complete() ? &blas : nullptr;
  }

  template <class T> static void call(CblasGemm<T>* function, const Gemm& gemm) {
    function(column_major, gemm.a.transposed ? transposed : not_transposed,
             gemm.b.transposed ? transposed : not_transposed, gemm.m, gemm.n, gemm.k, static_cast<T>(gemm.alpha),
             gemm.a.data, gemm.a.leading_dimension, gemm.b.data, gemm.b.leading_dimension, 1, gemm.c.data,
             gemm.c.leading_dimension);
  }

  CblasGemm<float>* sgemm_ = nullptr;
  CblasGemm<double>* dgemm_ = nullptr;
  int (*get_parallel_)() = nullptr;
  int (*get_threads_)() = nullptr;
  void (*set_threads_)(int) = nullptr;
  std::mutex mutex_;
  int users_ = 0, programs_threads_ = 1;
};

} // namespace

std::optional<bool> multiply_with_blas(const ProductInMemory& operands, Range rows, int threads, bool forced) {
  const Range columns = operands.product.columns;
  OpenBlas* blas = gemm_for(operands, rows, columns) ? OpenBlas::get() : nullptr;
  if (!blas)
    return std::nullopt;
  const std::lock_guard single_threaded(*blas);
  threads = blas->allows_concurrent_calls() ? std::min(threads, max_concurrent_calls) : 1;

  const Grid grid(rows, columns, threads);
  return run_in_pool({threads, threads}, forced, [&](int block, int) {
    if (const std::optional<Gemm> gemm = gemm_for(operands, grid.rows_of(block), grid.columns_of(block));
        gemm && gemm->m > 0 && gemm->n > 0)
      blas->run(*gemm);
  });
}

} // namespace weft
