#include "core/tracker.h"

#include "core/elements.h"

namespace weft {

Tracker::Tracker(Replicas& replicas, Gpu* gpu, Ranks* ranks, Tally& tally)
    : replicas_(replicas), gpu_(gpu), ranks_(ranks), rank_(ranks ? ranks->rank() : 0),
      rank_count_(ranks ? ranks->size() : 1), tally_(tally) {}

Footprints& Tracker::footprints_of(Replica& replica) {
  if (replica.footprints.by_rank.empty()) {
    replica.footprints.by_rank.resize(rank_count_);
    replica.footprints.accumulates = false;
    used_.push_back(&replica);
  }
  return replica.footprints;
}

void Tracker::declare(Array array, int rank, Step::Use use, const Box& footprint) {
  Replica& replica = *replicas_.bound[array.id];
  Footprints& footprints = footprints_of(replica);
  Uses& uses = footprints.by_rank[rank];
  Region& region = use == Step::Use::read ? uses.read : use == Step::Use::overwrite ? uses.overwrite : uses.modify;
  region |= replica.layout.clip(footprint, replica.in_use);
  footprints.accumulates |= use == Step::Use::accumulate;
}

void Tracker::before_kernel(Place place) {
  for (Replica* replica : used_) {
    replica->footprints.place = place;
    replica->transfers = replica->coherence.prepare(replica->footprints);
    if (rank_ == 0)
      replica->copy_to_twin(replica->transfers.snapshot);
    download(*replica);
  }
  if (ranks_)
    exchange_needs();
  for (Replica* replica : used_) {
    if (place == Place::device)
      upload(*replica);
    if (!replica->transfers.contested.empty())
      prepare_contribution(*replica);
  }
}

void Tracker::after_kernel() {
  if (ranks_)
    merge_contributions();
  for (Replica* replica : used_) {
    replica->coherence.commit(replica->footprints, replica->transfers.contested);
    replica->footprints.by_rank.clear();
  }
  used_.clear();
}

void Tracker::return_results(bool arrays_stay) {
  const auto leaves = [&](const std::unique_ptr<Replica>& replica) { return !arrays_stay || !replica->may_stay(); };
  // As if a last kernel on rank 0's host read everything.
  for (const std::unique_ptr<Replica>& replica : replicas_.all)
    if (leaves(replica) && !replica->layout.temporary)
      footprints_of(*replica).by_rank[0].read = replica->span;
  before_kernel(Place::host);
  used_.clear();
  for (const std::unique_ptr<Replica>& replica : replicas_.all)
    if (gpu_ && leaves(replica))
      gpu_->release(replica->window);
  replicas_.bound.clear();
  std::erase_if(replicas_.all, leaves);
}

void Tracker::download(Replica& replica) {
  const Region& region = replica.transfers.download;
  if (region.empty())
    return;
  const Region twinned = replica.twin ? region & replica.coherence.twinned() : Region();
  gpu_->download(replica.window, region - twinned, replica.host);
  if (!replica.twin || twinned.empty())
    return;
  const Memory packed(replica.layout.bytes(twinned));
  gpu_->download(replica.window, twinned, packed.data());
  replica.unpack(twinned, packed.data());
}

void Tracker::upload(Replica& replica) {
  const Uses& uses = replica.footprints.by_rank[rank_];
  const Layout& layout = replica.layout;
  gpu_->reserve(replica.window,
                hull(layout.bounds(uses.read), hull(layout.bounds(uses.overwrite), layout.bounds(uses.modify))));
  Region region = replica.transfers.upload;
  if (replica.twin) {
    gpu_->upload(replica.window, region & replica.coherence.twinned(), *replica.twin);
    region = region - replica.coherence.twinned();
  }
  gpu_->upload(replica.window, region, replica.host);
}

// One message for each peer, whatever the number of arrays and boxes.
void Tracker::exchange_needs() {
  std::vector<Memory> outgoing(rank_count_), incoming(rank_count_);
  for (int peer = 0; peer < rank_count_; peer++) {
    Index bytes_out = 0, bytes_in = 0;
    for (const Replica* replica : used_) {
      bytes_out += replica->layout.bytes(replica->transfers.send[peer]);
      bytes_in += replica->layout.bytes(replica->transfers.receive[peer]);
    }
    outgoing[peer] = Memory(bytes_out);
    incoming[peer] = Memory(bytes_in);
    if (char* packed = outgoing[peer].data())
      for (const Replica* replica : used_)
        packed = replica->pack(replica->transfers.send[peer], packed);
  }
  exchange(outgoing, incoming);
  for (int peer = 0; peer < rank_count_; peer++)
    if (const char* packed = incoming[peer].data())
      for (const Replica* replica : used_)
        packed = replica->unpack(replica->transfers.receive[peer], packed);
}

// Sets up the state from which this rank's changes to contested elements are measured.
void Tracker::prepare_contribution(Replica& replica) {
  if (!replica.footprints.accumulates) {
    if (rank_ == 0)
      replica.copy_to_twin(replica.transfers.contested - replica.coherence.twinned());
    return;
  }
  const Region mine = replica.contribution(rank_);
  const Memory identities(replica.layout.bytes(mine));
  fill_with_identity(replica.layout.type, identities.data(), identities.size());
  if (replica.footprints.place == Place::device)
    gpu_->upload(replica.window, mine, identities.data());
  else
    replica.host.unpack(mine, identities.data());
}

void Tracker::merge_contributions() {
  const auto buffer_for = [&](int rank) {
    Index bytes = 0;
    for (const Replica* replica : used_)
      bytes += replica->layout.bytes(replica->contribution(rank));
    return Memory(bytes);
  };
  Memory mine = buffer_for(rank_);
  if (char* packed = mine.data()) {
    for (const Replica* replica : used_) {
      const Region region = replica->contribution(rank_);
      if (replica->footprints.place == Place::device)
        gpu_->download(replica->window, region, packed);
      else
        replica->host.pack(region, packed);
      packed += replica->layout.bytes(region);
    }
  }
  if (rank_ != 0) {
    exchange({&mine, 1}, {});
    return;
  }

  std::vector<Memory> incoming(rank_count_);
  for (int rank = 1; rank < rank_count_; rank++)
    incoming[rank] = buffer_for(rank);
  exchange({}, incoming);
  incoming[0] = std::move(mine);
  for (int rank = 0; rank < rank_count_; rank++) {
    const char* packed = incoming[rank].data();
    for (const Replica* replica : used_) {
      const Region region = replica->contribution(rank);
      if (replica->footprints.accumulates)
        replica->host.for_each_run(region, [&](char* sums, Index bytes, Index offset) {
          add_run(replica->layout.type, sums, packed + offset, bytes);
        });
      else
        replica->store_changes_from_twin(region, packed);
      packed += replica->layout.bytes(region);
    }
  }
}

void Tracker::exchange(std::span<const Memory> outgoing, std::span<const Memory> incoming) {
  for (const Memory& message : outgoing)
    tally_.bytes_between_ranks += message.size();
  ranks_->exchange(outgoing, incoming);
}

} // namespace weft
