#include "device/blas.h"

#include "core/region.h"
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
constexpr Index edge_block = 48;         // The side of the blocks in which a diagonal is computed whole and masked.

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

void multiply_whole_block(const ProductInMemory& operands, Range rows, Range columns) {
  if (const std::optional<Gemm> gemm = gemm_for(operands, rows, columns))
    OpenBlas::get()->run(*gemm);
}

Range columns_in_band(const Product& product, Range rows, Range columns) {
  return intersection(columns, {rows.begin + product.diagonals.begin, rows.end - 1 + product.diagonals.end});
}

template <class T> void multiply_edge_block(const ProductInMemory& operands, Range rows, Range columns) {
  T sums[edge_block * edge_block];
  std::fill_n(sums, rows.size() * edge_block, -T{});
  ProductInMemory aside = operands;
  aside.c = reinterpret_cast<char*>(sums);
  aside.product.c = {{}, -rows.begin * edge_block - columns.begin, edge_block, 1};
  multiply_whole_block(aside, rows, columns);

  const Matrix& c = operands.product.c;
  for (Index i = rows.begin; i < rows.end; i++) {
    const Range band = columns_in_band(operands.product, {i, i + 1}, columns);
    for (Index j = band.begin; j < band.end; j++)
      reinterpret_cast<T*>(operands.c)[c.offset + i * c.row_stride + j * c.column_stride] +=
          sums[(i - rows.begin) * edge_block + j - columns.begin];
  }
}

// Halves a block until its parts lie inside the band, or are small.
void multiply_block(const ProductInMemory& operands, Range rows, Range columns) {
  const Product& product = operands.product;
  if (rows.empty() || columns.empty() || product.diagonals.empty())
    return;
  // Rows of a and columns of b that the band does not use might not exist.
  columns = columns_in_band(product, rows, columns);
  rows = intersection(rows, {columns.begin - product.diagonals.end + 1, columns.end - product.diagonals.begin});
  if (rows.empty() || columns.empty())
    return;
  if (is_inside_band(product, rows, columns)) {
    multiply_whole_block(operands, rows, columns);
  } else if (std::max(rows.size(), columns.size()) <= edge_block) {
    (operands.type == Type::f32 ? multiply_edge_block<float> : multiply_edge_block<double>)(operands, rows, columns);
  } else {
    const bool halves_rows = rows.size() >= columns.size();
    for (const Index half : {0, 1})
      multiply_block(operands, halves_rows ? part_of(rows, half, 2) : rows,
                     halves_rows ? columns : part_of(columns, half, 2));
  }
}

// Each thread packs its own rows of a and columns of b, so the grid's blocks should be as square as they can.
int grid_rows(Index rows, Index columns, int threads) {
  const auto packed = [&](int down) { return rows / down + columns / (threads / down); };
  int best = threads;
  for (int down = threads - 1; down >= 1; down--)
    if (threads % down == 0 && packed(down) < packed(best))
      best = down;
  return best;
}

// Cuts the rows into panels with equal shares of the band. Returns each one's first row, and the end of the last.
std::vector<Index> balanced_panels(const Product& product, Range rows, int panels) {
  const auto width = [&](Index row) { return columns_in_band(product, {row, row + 1}, product.columns).size(); };
  Index area = 0, done = 0, row = rows.begin;
  for (Index i = rows.begin; i < rows.end; i++)
    area += width(i);
  std::vector<Index> bounds;
  for (int panel = 0; panel < panels; panel++) {
    while (done < part_of({0, area}, panel, panels).begin)
      done += width(row++);
    bounds.push_back(row);
  }
  bounds.push_back(rows.end);
  return bounds;
}

} // namespace

std::optional<bool> multiply_with_blas(const ProductInMemory& operands, Range rows, int threads, bool forced) {
  const Range columns = operands.product.columns;
  OpenBlas* blas = gemm_for(operands, rows, columns) ? OpenBlas::get() : nullptr;
  if (!blas)
    return std::nullopt;
  const std::lock_guard single_threaded(*blas);
  threads = blas->allows_concurrent_calls() ? std::min(threads, max_concurrent_calls) : 1;

  if (is_inside_band(operands.product, rows, columns)) {
    const int down = grid_rows(rows.size(), columns.size(), threads), across = threads / down;
    return run_in_pool({threads, threads}, forced, [&](int block, int) {
      multiply_block(operands, part_of(rows, block / across, down), part_of(columns, block % across, across));
    });
  }
  const std::vector<Index> panels = balanced_panels(operands.product, rows, threads);
  return run_in_pool({threads, threads}, forced,
                     [&](int panel, int) { multiply_block(operands, {panels[panel], panels[panel + 1]}, columns); });
}

} // namespace weft
