// Moves data between the host, the device and other ranks, as each array's coherence table says.
#pragma once

#include "core/coherence.h"
#include "core/ranks.h"
#include "device/gpu.h"

#include <optional>

namespace weft {

class Tracker {
public:
  // Either of `gpu` and `ranks` may be null.
  Tracker(std::span<const Storage> arrays, Gpu* gpu, Ranks* ranks, Tally& tally);

  // Every rank calls these for every step, whether it has a chunk or not.
  void declare(Array array, int rank, Step::Use use, const Box& footprint);
  void before_kernel(Place place);
  void after_kernel();

  // Makes the program's memory current.
  void return_results();

private:
  // This rank's copy of an array.
  struct Replica {
    Array id;
    const Storage& host;
    const Layout& layout;
    Region span;
    Coherence coherence;
    std::optional<Storage> twin = {}; // On rank 0, once it is needed.
    Footprints footprints = {};       // Of the current step.
    Transfers transfers = {};

    [[nodiscard]] Region contribution(int rank) const;
    void copy_to_twin(const Region& region);
    // In a message, the twinned part of a region comes first.
    char* pack(const Region& region, char* packed) const;
    const char* unpack(const Region& region, const char* packed) const;
    void store_changes_from_twin(const Region& region, const char* packed) const;
  };

  Footprints& footprints_of(Replica& replica);
  void download(Replica& replica);
  void upload(Replica& replica);
  void exchange_needs();
  void prepare_contribution(Replica& replica);
  void merge_contributions();
  void exchange(std::span<const Memory> outgoing, std::span<const Memory> incoming);

  Gpu* gpu_;
  Ranks* ranks_;
  int rank_, rank_count_;
  Tally& tally_;
  std::vector<Replica> replicas_;
  std::vector<Replica*> used_; // By the current step, in an order that all ranks share.
};

} // namespace weft
