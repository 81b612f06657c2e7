#include "core/coherence.h"

namespace weft {
namespace {

Region contested_by(const std::vector<Uses>& by_rank) {
  Region seen, contested;
  if (by_rank.size() == 1)
    return contested;
  for (const Uses& uses : by_rank) {
    const Region written = uses.overwrite | uses.modify;
    contested |= seen & written;
    seen |= written;
  }
  return contested;
}

// What a chunk must find in place when it starts.
Region needed_by(const Uses& uses, const Region& contested, bool accumulates) {
  return accumulates ? uses.modify - contested : uses.read | uses.modify | (uses.overwrite & contested);
}

} // namespace

Coherence::Coherence(int rank, int ranks, const Region& span, bool temporary)
    : rank_(rank), temporary_(temporary), owned_(ranks), sent_(ranks) {
  if (temporary)
    unwritten_ = span;
  else
    add(span);
}

void Coherence::add(const Region& region) {
  exposed_ |= region;
  claim_for_root(region);
}

Transfers Coherence::prepare(const Footprints& footprints) {
  const std::size_t ranks = owned_.size();
  Transfers transfers;
  const Region& contested = transfers.contested = contested_by(footprints.by_rank);
  claim_for_root(contested & unwritten_); // A merge needs all ranks to start from the same bytes, whatever they are.
  transfers.snapshot = protect(footprints, contested);

  const auto needed = [&](std::size_t rank) {
    return needed_by(footprints.by_rank[rank], contested, footprints.accumulates);
  };
  const Region for_kernel = needed(rank_);
  const Region for_merge = rank_ == 0 ? contested : Region();
  const Region missing = (for_kernel | for_merge) - on_host_ - on_device_;
  Region for_host = footprints.place == Place::host ? for_kernel | for_merge : for_merge;

  transfers.send.resize(ranks);
  transfers.receive.resize(ranks);
  for (std::size_t peer = 0; peer < ranks; peer++) {
    if (peer == rank_)
      continue;
    const Region wanted = peer == 0 ? needed(peer) | contested : needed(peer);
    transfers.send[peer] = (wanted & owned_[rank_]) - sent_[peer];
    transfers.receive[peer] = missing & owned_[peer];
    sent_[peer] |= transfers.send[peer];
    for_host |= transfers.send[peer];
    on_host_ |= transfers.receive[peer];
  }

  transfers.download = (for_host - on_host_) & on_device_;
  on_host_ |= transfers.download;
  if (footprints.place == Place::device) {
    transfers.upload = (for_kernel - on_device_) & on_host_;
    on_device_ |= transfers.upload;
  }
  return transfers;
}

// Twins what is about to be modified outside the program's memory.
Region Coherence::protect(const Footprints& footprints, const Region& contested) {
  Region fresh;
  for (std::size_t rank = footprints.place == Place::host ? 1 : 0; rank < owned_.size(); rank++)
    fresh |= footprints.by_rank[rank].modify & exposed_;
  fresh = footprints.accumulates ? fresh - contested : fresh | (contested & exposed_);
  claim_for_root(fresh); // Earlier copies may differ from the twin in another thread's bytes.
  exposed_ -= fresh;
  twinned_ |= fresh;
  return fresh;
}

void Coherence::commit(const Footprints& footprints, const Region& contested) {
  std::vector<Region> written;
  written.reserve(owned_.size());
  for (const Uses& uses : footprints.by_rank)
    written.push_back((uses.overwrite | uses.modify) - contested);
  claim(written, footprints.place);
  claim_for_root(contested);
  if (temporary_)
    return;

  const Region in_place = footprints.place == Place::host ? footprints.by_rank[0].modify | contested : contested;
  exposed_ |= in_place;
  twinned_ -= in_place;
  for (const Uses& uses : footprints.by_rank) {
    exposed_ -= uses.overwrite;
    twinned_ -= uses.overwrite;
  }
}

// Makes each of these disjoint regions valid at `place` on its rank, and nowhere else.
void Coherence::claim(std::span<const Region> by_rank, Place place) {
  Region all;
  for (const Region& region : by_rank)
    all |= region;
  if (all.empty())
    return;
  for (std::size_t rank = 0; rank < owned_.size(); rank++) {
    sent_[rank] -= all;
    owned_[rank] -= all;
    if (rank < by_rank.size())
      owned_[rank] |= by_rank[rank];
  }
  unwritten_ -= all;
  on_host_ -= all;
  on_device_ -= all;
  if (rank_ < by_rank.size())
    (place == Place::host ? on_host_ : on_device_) |= by_rank[rank_];
}

} // namespace weft
