#include "core/execution.h"

#include "device/gemm.h"

#include <algorithm>

namespace weft {
namespace {

constexpr std::size_t most_direct_arrays = 32;

} // namespace

Execution::Execution(const Stretch& stretch, std::span<const Storage> arrays, const Placement& placement, Ranks* ranks,
                     Replicas* replicas)
    : stretch_(stretch), arrays_(arrays), ranks_(ranks), rank_(ranks ? ranks->rank() : 0),
      rank_count_(ranks ? ranks->size() : 1), forced_(placement.forced), cpu_(arrays, placement.forced) {
  if (placement.device) {
    std::vector<Gpu::Window*> windows;
    for (Replica* replica : replicas->bound)
      windows.push_back(&replica->window);
    gpu_ = std::make_unique<Gpu>(*placement.device, stretch, std::move(windows), replicas->device_bytes,
                                 ranks != nullptr, tally_);
  }
  if (replicas)
    tracker_ = std::make_unique<Tracker>(*replicas, gpu_.get(), ranks, tally_);
  if (ranks)
    distributed_dimensions_.resize(arrays.size());
}

void Execution::drive(Array* handles, void* scalars) {
  Run run(*this, handles, tracker_ != nullptr, gpu_ != nullptr);
  char* origins[most_direct_arrays];
  const auto has_rows = [](const Storage& array) { return array.layout().has_rows; };
  if (!tracker_ && !forced_ && arrays_.size() <= most_direct_arrays && std::ranges::none_of(arrays_, has_rows)) {
    std::ranges::transform(arrays_, origins, &Storage::origin);
    run.origins_ = origins;
    run.direct_work_ = least_threaded_work;
  }
  stretch_.drive(run, scalars);
  tally_.ranks |= run.has_launched_ ? 1 : 0;
  tally_.parallel |= cpu_.finish_wave();
}

Tally Execution::finish(bool arrays_stay) {
  if (tracker_)
    tracker_->return_results(arrays_stay);
  if (gpu_ && !arrays_stay)
    gpu_->wait();
  return tally_;
}

void Execution::distribute_in_blocks(Array array, int dimension) {
  if (ranks_)
    distributed_dimensions_[array.id] = dimension;
}

bool Execution::runs_inline(const Step& step) const {
  return !tracker_ && !forced_ && step.work_ < least_threaded_work;
}

Range Execution::chunk_of(const Step& step, int rank) const {
  if (!ranks_ || step.kernel_.mapping == Mapping::host)
    return rank == 0 ? step.iterations_ : Range{};
  if (step.followed_ < 0)
    return part_of(step.iterations_, rank, rank_count_);
  const Range subscripts = arrays_[step.followed_].layout().subscripts(distributed_dimensions_[step.followed_]);
  const Range block = part_of(subscripts, rank, rank_count_);
  return intersection(step.iterations_, {rank == 0 ? step.iterations_.begin : block.begin - step.offset_,
                                         rank == rank_count_ - 1 ? step.iterations_.end : block.end - step.offset_});
}

void Execution::declare(const Step& step, Array array, Step::Use use, void* footprint, Box (*evaluate)(void*, Range)) {
  if (runs_inline(step))
    return;
  for (int rank = 0; rank < rank_count_; rank++) {
    const Range chunk = chunk_of(step, rank);
    if (chunk.empty())
      continue;
    const Box box = evaluate(footprint, chunk);
    if (tracker_)
      tracker_->declare(array, rank, use, box);
    if (use == Step::Use::accumulate && rank == rank_ && !gpu_)
      cpu_.declare_accumulation(array, box);
  }
}

void Execution::execute(const Step& step, std::span<Argument> arguments, void* total, const Product* product) {
  if (step.iterations_.empty())
    return;
  const Kernel& kernel = step.kernel_;
  const bool is_sequential = kernel.mapping == Mapping::host;
  const Task whole{kernel, arguments, step.iterations_, step.work_, total, step.window_};
  if (!tracker_ && step.window_.wave != 0 && cpu_.postpone(whole)) {
    step.run_.direct_work_ = 0;
    tally_.ranks = 1;
    return;
  }
  cpu_.finish_wave();
  step.run_.direct_work_ = step.run_.origins_ ? least_threaded_work : 0;
  if (runs_inline(step)) {
    tally_.ranks = 1;
    cpu_.run_inline(whole);
    return;
  }

  if (tracker_)
    tracker_->before_kernel(gpu_ && !is_sequential ? Place::device : Place::host);
  if (const Range chunk = chunk_of(step, rank_); !chunk.empty()) {
    const double share = static_cast<double>(chunk.size()) / static_cast<double>(step.iterations_.size());
    tally_.parallel |= chunk.size() < step.iterations_.size();
    if (!gpu_ || !is_sequential)
      tally_.ranks = 1;
    launch(step, {kernel, arguments, chunk, step.work_ * share, total, step.window_}, product);
  }
  if (tracker_)
    tracker_->after_kernel();
  if (ranks_ && total)
    combine_across_ranks(step, total);
}

void Execution::launch(const Step& step, const Task& task, const Product* product) {
  const bool tries_library = product && is_for_library(*product, task.chunk, forced_);
  if (task.kernel.mapping == Mapping::host) {
    cpu_.run_inline(task);
  } else if (gpu_) {
    if (!tries_library || !gpu_->multiply(*product, task.chunk))
      gpu_->launch(task, step.extents_);
    tally_.parallel |= task.chunk.size() > 1 || step.extents_[0] > 1 || step.extents_[1] > 1 || step.extents_[2] > 1;
  } else {
    const std::optional<bool> threaded = tries_library ? cpu_.multiply(*product, task) : std::nullopt;
    tally_.parallel |= threaded ? *threaded : cpu_.launch(task);
  }
}

void Execution::combine_across_ranks(const Step& step, void* total) {
  const auto size = static_cast<Index>(step.kernel_.partial_size);
  const Memory partials(size * rank_count_);
  ranks_->all_gather(total, partials.data(), static_cast<int>(size));
  tally_.bytes_between_ranks += size * (rank_count_ - 1);
  Index count = 0;
  for (int rank = 0; rank < rank_count_; rank++)
    if (!chunk_of(step, rank).empty())
      std::memmove(partials.data() + size * count++, partials.data() + size * rank, size);
  combine_partials(step.kernel_, partials.data(), count, size, total);
}

void Run::distribute_in_blocks(Array array, int dimension) { execution_.distribute_in_blocks(array, dimension); }

void Step::declare(Array array, Use use, void* footprint, Box (*evaluate)(void*, Range)) {
  run_.execution_.declare(*this, array, use, footprint, evaluate);
}

void Step::execute(Argument* arguments, int count, void* total, const Product* product) {
  run_.execution_.execute(*this, {arguments, arguments + count}, total, product);
}

} // namespace weft
