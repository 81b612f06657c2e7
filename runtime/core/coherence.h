// Which elements of an array are valid where. It moves nothing itself.
#pragma once

#include "core/region.h"

namespace weft {

enum class Place : unsigned char { host, device };

// What one rank's chunk of a kernel does with an array.
struct Uses {
  Region read, overwrite, modify;
};

// What all ranks do with it. Every rank derives the same one.
struct Footprints {
  std::vector<Uses> by_rank;
  Place place = Place::host;
  bool accumulates = false; // The modifications are additions.
};

// What this rank does before the kernel, in this order.
struct Transfers {
  Region snapshot;                   // Rank 0 copies this from the program's memory to its twin.
  Region download;                   // From the device to the host.
  std::vector<Region> send, receive; // By peer, between hosts.
  Region upload;
  // Several ranks write here. Rank 0 has it on its host beforehand, and merges each rank's changes into it afterwards.
  // Additions start from the identity, except those made directly in rank 0's host memory.
  Region contested;
};

// One rank's table. All ranks make the same calls, so each derives its own sends and receives.
//
// Rank 0's host memory is the program's. Another thread may own bytes in a `modify` box that the kernel leaves alone,
// so while such a box is away, rank 0 keeps a twin of it. Copies are made from the twin, and only bytes that come back
// different from the twin are stored.
class Coherence {
public:
  Coherence(int rank, int ranks, const Region& span, bool temporary);

  // More of the program's elements, which no kernel has used yet.
  void add(const Region& region);

  Transfers prepare(const Footprints& footprints);
  // The kernel has run, and rank 0 has merged what was contested.
  void commit(const Footprints& footprints, const Region& contested);

  [[nodiscard]] const Region& on_host() const { return on_host_; }
  [[nodiscard]] const Region& twinned() const { return twinned_; }

private:
  Region protect(const Footprints& footprints, const Region& contested);
  void claim(std::span<const Region> by_rank, Place place);
  void claim_for_root(const Region& region) { claim({&region, 1}, Place::host); }

  std::size_t rank_;
  bool temporary_;
  std::vector<Region> owned_;  // By rank: what it wrote last.
  std::vector<Region> sent_;   // By peer: what it has of this rank's.
  Region on_host_, on_device_; // Valid on this rank.
  Region unwritten_;           // The part of a temporary that nobody owns yet.
  Region exposed_;             // Owned by the program's memory, with bytes that may be another thread's.
  Region twinned_;
};

} // namespace weft
