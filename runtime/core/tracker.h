// Moves data between the host, the device and other ranks, as each array's coherence table says.
#pragma once

#include "core/replica.h"

namespace weft {

class Tracker {
public:
  // Either of `gpu` and `ranks` may be null.
  Tracker(Replicas& replicas, Gpu* gpu, Ranks* ranks, Tally& tally);

  // Every rank calls these for every step, whether it has a chunk or not.
  void declare(Array array, int rank, Step::Use use, const Box& footprint);
  void before_kernel(Place place);
  void after_kernel();

  // Makes the program's memory current and drops the replicas, except those that may stay if `arrays_stay`.
  void return_results(bool arrays_stay);

private:
  Footprints& footprints_of(Replica& replica);
  void download(Replica& replica);
  void upload(Replica& replica);
  void exchange_needs();
  void prepare_contribution(Replica& replica);
  void merge_contributions();
  void exchange(std::span<const Memory> outgoing, std::span<const Memory> incoming);

  Replicas& replicas_;
  Gpu* gpu_;
  Ranks* ranks_;
  int rank_, rank_count_;
  Tally& tally_;
  std::vector<Replica*> used_; // By the current step, in an order that all ranks share.
};

} // namespace weft
