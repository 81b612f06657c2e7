#include "core/tracker.h"

#include "core/elements.h"

namespace weft {

Region Tracker::Replica::contribution(int rank) const {
  const Uses& uses = footprints.by_rank[rank];
  const bool works_in_place = rank == 0 && footprints.place == Place::host;
  return works_in_place || transfers.contested.empty() ? Region()
                                                       : (uses.overwrite | uses.modify) & transfers.contested;
}

void Tracker::Replica::copy_to_twin(const Region& region) {
  if (region.empty())
    return;
  if (!twin)
    twin.emplace(layout, layout.span);
  twin->copy_from(host, region);
}

char* Tracker::Replica::pack(const Region& region, char* packed) const {
  const Region twinned = region & coherence.twinned();
  (twin ? *twin : host).pack(twinned, packed);
  host.pack(region - twinned, packed + layout.bytes(twinned));
  return packed + layout.bytes(region);
}

const char* Tracker::Replica::unpack(const Region& region, const char* packed) const {
  const Region twinned = region & coherence.twinned();
  if (twin)
    store_changes_from_twin(twinned, packed);
  (twin ? *twin : host).unpack(twinned, packed);
  host.unpack(region - twinned, packed + layout.bytes(twinned));
  return packed + layout.bytes(region);
}

void Tracker::Replica::store_changes_from_twin(const Region& region, const char* packed) const {
  if (!twin)
    return;
  layout.for_each_run(region, [&](Index first, Index count) {
    store_changes(host.at(first), twin->at(first), packed, count * layout.element_size);
    packed += count * layout.element_size;
  });
}

Tracker::Tracker(std::span<const Storage> arrays, Gpu* gpu, Ranks* ranks, Tally& tally)
    : gpu_(gpu), ranks_(ranks), rank_(ranks ? ranks->rank() : 0), rank_count_(ranks ? ranks->size() : 1),
      tally_(tally) {
  replicas_.reserve(arrays.size());
  for (const Storage& host : arrays) {
    const Layout& layout = host.layout();
    const Region span = layout.span_region();
    replicas_.push_back({Array{static_cast<int>(replicas_.size())}, host, layout, span,
                         Coherence(rank_, rank_count_, span, layout.temporary)});
  }
}

Footprints& Tracker::footprints_of(Replica& replica) {
  if (replica.footprints.by_rank.empty()) {
    replica.footprints.by_rank.resize(rank_count_);
    replica.footprints.accumulates = false;
    used_.push_back(&replica);
  }
  return replica.footprints;
}

void Tracker::declare(Array array, int rank, Step::Use use, const Box& footprint) {
  Replica& replica = replicas_[array.id];
  Footprints& footprints = footprints_of(replica);
  Uses& uses = footprints.by_rank[rank];
  Region& region = use == Step::Use::read ? uses.read : use == Step::Use::overwrite ? uses.overwrite : uses.modify;
  region |= replica.layout.clip(footprint, replica.span);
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

// As if a last kernel on rank 0's host read everything.
void Tracker::return_results() {
  for (Replica& replica : replicas_)
    if (!replica.layout.temporary)
      footprints_of(replica).by_rank[0].read = replica.span;
  before_kernel(Place::host);
}

void Tracker::download(Replica& replica) {
  const Region& region = replica.transfers.download;
  if (region.empty())
    return;
  const Region twinned = replica.twin ? region & replica.coherence.twinned() : Region();
  gpu_->download(replica.id, region - twinned, replica.host);
  if (!replica.twin || twinned.empty())
    return;
  const Memory packed(replica.layout.bytes(twinned));
  gpu_->download(replica.id, twinned, packed.data());
  replica.unpack(twinned, packed.data());
}

void Tracker::upload(Replica& replica) {
  const Uses& uses = replica.footprints.by_rank[rank_];
  const Layout& layout = replica.layout;
  gpu_->reserve(replica.id,
                hull(layout.bounds(uses.read), hull(layout.bounds(uses.overwrite), layout.bounds(uses.modify))));
  Region region = replica.transfers.upload;
  if (replica.twin) {
    gpu_->upload(replica.id, region & replica.coherence.twinned(), *replica.twin);
    region = region - replica.coherence.twinned();
  }
  gpu_->upload(replica.id, region, replica.host);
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
    gpu_->upload(replica.id, mine, identities.data());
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
        gpu_->download(replica->id, region, packed);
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
