#include "core/dispatch.h"

#include "core/call.h"
#include "core/execution.h"
#include "core/failure.h"
#include "core/ranks.h"
#include "core/registry.h"
#include "core/settings.h"
#include "device/device.h"

#include <algorithm>
#include <mutex>

namespace weft {
namespace {

// The arrays' layouts follow it, and then the scalars.
struct Order {
  unsigned long long hash;
  std::size_t arrays;
  Backend backend;
  bool forced;
  bool wants_tally;
};

Tally tally_of_all(Ranks& ranks, const Tally& mine) {
  std::vector<Tally> tallies(ranks.size());
  ranks.all_gather(&mine, tallies.data(), sizeof(Tally));
  Tally all;
  for (const Tally& tally : tallies)
    all.add_rank(tally);
  return all;
}

Tally lead(Call& call, const Placement& placement, void* scalars, Ranks& ranks) {
  const Order order{call.stretch->hash, call.layouts.size(), placement.backend, placement.forced,
                    !settings().stats_path.empty()};
  std::string message(reinterpret_cast<const char*>(&order), sizeof order);
  message.append(reinterpret_cast<const char*>(call.layouts.data()), order.arrays * sizeof(Layout));
  message.append(static_cast<const char*>(scalars), call.stretch->scalars_size);
  ranks.send_order(message);
  const Tally tally = Execution(*call.stretch, call.storages, placement, &ranks).run(call.handles.data(), scalars);
  return order.wants_tally ? tally_of_all(ranks, tally) : tally;
}

} // namespace

Tally dispatch(Call& call, const Placement& placement, void* scalars) {
  if (placement.wants_ranks && find_shared_stretch(call.stretch->hash))
    if (const std::unique_lock lock(*Ranks::world, std::try_to_lock); lock)
      return lead(call, placement, scalars, *Ranks::world);
  return Execution(*call.stretch, call.storages, placement, nullptr).run(call.handles.data(), scalars);
}

void follow_order(std::span<const char> message) try {
  const auto take = [&](void* destination, std::size_t bytes) {
    std::copy_n(message.data(), bytes, static_cast<char*>(destination));
    message = message.subspan(bytes);
  };
  Order order{};
  take(&order, sizeof order);
  const Stretch* stretch = find_shared_stretch(order.hash);
  if (!stretch)
    fail("the ranks are running different programs");
  set_current_region(stretch->file, stretch->line);
  std::vector<Layout> layouts(order.arrays);
  take(layouts.data(), order.arrays * sizeof(Layout));
  const Memory scalars(static_cast<Index>(stretch->scalars_size));
  take(scalars.data(), stretch->scalars_size);

  std::vector<Storage> storages;
  std::vector<Array> handles;
  for (const Layout& layout : layouts) {
    handles.push_back({static_cast<int>(storages.size())});
    storages.emplace_back(layout, layout.span);
  }
  const Placement placement{order.backend, order.forced, true,
                            order.backend == Backend::cpu ? nullptr : require_device(order.backend, *stretch)};
  const Tally tally = Execution(*stretch, storages, placement, Ranks::world).run(handles.data(), scalars.data());
  if (order.wants_tally)
    tally_of_all(*Ranks::world, tally);
} catch (const std::bad_alloc&) {
  fail("out of host memory");
}

} // namespace weft
