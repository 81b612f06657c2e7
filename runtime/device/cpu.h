// Runs one call's kernels on this process's threads.
#pragma once

#include "core/storage.h"
#include "device/wave.h"

#include <optional>

namespace weft {

class Cpu {
public:
  Cpu(std::span<const Storage> arrays, bool forced) : arrays_(arrays), forced_(forced), wave_(arrays, forced) {}

  // The next launch's chunks add to elements of this box.
  void declare_accumulation(Array array, const Box& footprint);

  // False unless it has joined a wave. Any other launch, and the end of the call, must first finish the wave.
  bool postpone(const Task& task);
  // True if some wave so far ran on several threads.
  bool finish_wave() {
    if (!wave_.empty())
      wave_.finish();
    return wave_.was_threaded();
  }
  // As one chunk, on this thread. It allocates nothing once the scratch memory is there.
  void run_inline(const Task& task);
  // True if it ran on several threads.
  bool launch(const Task& task);
  // The same for a product by BLAS. Nothing if BLAS cannot compute it.
  std::optional<bool> multiply(const Product& product, const Task& task);

private:
  struct Accumulation {
    Array array;
    Region region;
  };

  char* workspace(Index bytes);
  void bind(std::span<const Argument> arguments, Argument* bound, char* scratch, const Storage* copies) const;

  std::span<const Storage> arrays_;
  bool forced_;
  Wave wave_;
  std::vector<Accumulation> accumulations_;
  Memory workspace_;
};

} // namespace weft
