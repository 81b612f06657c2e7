#include "core/replica.h"

#include "core/elements.h"

namespace weft {

Replica::Replica(const Layout& first_layout, const Storage* given, const Ranks* ranks)
    : layout(first_layout), host(given ? given->viewed_as(layout) : Storage(layout, layout.span)),
      span(layout.span_region()), in_use(span),
      coherence(ranks ? ranks->rank() : 0, ranks ? ranks->size() : 1, span, layout.temporary),
      longest_span(layout.span.size()) {}

void Replica::widen(const Layout& later, bool owns_memory) {
  in_use = later.dimensions == layout.dimensions ? later.span_region() : layout.region_of(later.span);
  longest_span = std::max(longest_span, later.span.size());
  layout.written |= later.written;
  layout.columns = hull(layout.columns, later.columns);
  if (const Range wider = hull(layout.span, later.span); wider != layout.span) {
    layout.span = wider;
    const auto move = [&](Storage& storage, const Region& contents) {
      Storage larger(layout, wider);
      larger.copy_from(storage, contents);
      storage = std::move(larger);
    };
    if (owns_memory)
      move(host, coherence.on_host());
    if (twin)
      move(*twin, coherence.twinned());
  }
  coherence.add(in_use - span);
  span |= in_use;
}

bool Replica::may_stay() const {
  const Index run = layout.has_rows ? std::min(layout.columns.size(), layout.span.size()) : layout.span.size();
  return !layout.temporary && run * layout.element_size > Index{sizeof(long double)};
}

Region Replica::contribution(int rank) const {
  const Uses& uses = footprints.by_rank[rank];
  const bool works_in_place = rank == 0 && footprints.place == Place::host;
  return works_in_place || transfers.contested.empty() ? Region()
                                                       : (uses.overwrite | uses.modify) & transfers.contested;
}

void Replica::copy_to_twin(const Region& region) {
  if (region.empty())
    return;
  if (!twin)
    twin.emplace(layout, layout.span);
  twin->copy_from(host, region);
}

char* Replica::pack(const Region& region, char* packed) const {
  const Region twinned = region & coherence.twinned();
  (twin ? *twin : host).pack(twinned, packed);
  host.pack(region - twinned, packed + layout.bytes(twinned));
  return packed + layout.bytes(region);
}

const char* Replica::unpack(const Region& region, const char* packed) const {
  const Region twinned = region & coherence.twinned();
  if (twin)
    store_changes_from_twin(twinned, packed);
  (twin ? *twin : host).unpack(twinned, packed);
  host.unpack(region - twinned, packed + layout.bytes(twinned));
  return packed + layout.bytes(region);
}

void Replica::store_changes_from_twin(const Region& region, const char* packed) const {
  if (!twin)
    return;
  layout.for_each_run(region, [&](Index first, Index count) {
    store_changes(host.at(first), twin->at(first), packed, count * layout.element_size);
    packed += count * layout.element_size;
  });
}

void Replicas::bind(int position, const Layout& layout, const Storage* given, const Ranks* ranks) {
  if (position < 0)
    bound.push_back(all.emplace_back(std::make_unique<Replica>(layout, given, ranks)).get());
  else
    bound.emplace_back(all[position].get())->widen(layout, !given);
}

} // namespace weft
