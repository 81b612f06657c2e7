#include "analysis/footprints.h"

#include "analysis/intervals.h"
#include "analysis/polynomial.h"

#include <algorithm>

namespace weft::analysis {

using namespace ir;

namespace {

// Accesses that lie close enough together to share one box, such as the points of a stencil.
struct Group {
  const Access* first;
  isl::set elements;
  isl::set surely_stored;
  std::int64_t reach = 0; // The greatest distance between two of them along the split loop.
};

std::optional<std::int64_t> distance_between(const Access& a, const Access& b, const Var& counter) {
  if (!a.affine || !b.affine || a.array() != b.array() || a.write != b.write || a.is_flat() != b.is_flat())
    return std::nullopt;
  std::int64_t along = 0;
  for (std::size_t d = 0; d < a.element->subscripts().size(); ++d) {
    const auto difference = (Polynomial(a.element[d]) - Polynomial(b.element[d])).constant();
    if (!difference || (a.write ? *difference != 0 : std::abs(*difference) > 16))
      return std::nullopt;
    along = mentions(a.element[d], counter) ? std::abs(*difference) : along;
  }
  return along;
}

// Whether the same iteration has just stored the element, so that nothing need be fetched for the read.
bool follows_store(const Access& read, const Model& model) {
  return std::ranges::any_of(model.accesses(), [&](const Access& store) {
    return store.write && store.affine && store.order < read.order && same(store.element, read.element) &&
           store.path.size() <= read.path.size() &&
           std::equal(store.path.begin(), store.path.end() - 1, read.path.begin()) &&
           (store.path.size() < 2 || store.path[store.path.size() - 2]->kind != Kind::If);
  });
}

std::vector<Group> group_accesses(const Model& model, const Kernel& kernel) {
  std::vector<Group> groups;
  for (const Access& access : model.accesses()) {
    if (!access.write && (kernel.accumulated.contains(access.array()) || follows_store(access, model)))
      continue;
    const isl::set elements = relaxed(access.elements());
    const bool sure = access.write && access.certain && access.affine && access.array()->record_size == 0;
    const isl::set stored = sure ? access.elements() : isl::set::empty(elements.space());
    const auto near = std::ranges::find_if(groups, [&](const Group& group) {
      return distance_between(*group.first, access, kernel.loop.var).has_value();
    });
    if (near == groups.end()) {
      groups.push_back({&access, elements, stored});
      continue;
    }
    near->elements = near->elements.unite(elements).coalesce();
    near->surely_stored = near->surely_stored.unite(stored);
    near->reach = std::max(near->reach, distance_between(*near->first, access, kernel.loop.var).value_or(0));
  }
  return groups;
}

} // namespace

isl::set box_around(const isl::set& set) {
  const isl::set space = isl::set::universe(set.space());
  isl::set box = space.intersect_params(relaxed(set.params()));
  for (unsigned d = 0; d < set.tuple_dim(); ++d)
    if (const auto range = range_of(set, d))
      box = box.intersect(dimension_of(space, d).ge_set(on_space_of(space, range->first)))
                .intersect(dimension_of(space, d).le_set(on_space_of(space, range->second)));
  return box;
}

std::vector<Footprint> footprints_of(const Setting& setting, const Kernel& kernel) {
  Affine& affine = setting.affine;
  const Stmt& whole = kernel.loop;
  Stmt chunk = whole;
  isl::set context = setting.context;
  if (!kernel.sequential) {
    chunk.begin = kernel.chunk_begin;
    chunk.end = kernel.chunk_end;
    const Expr within =
        both(less(chunk.begin, chunk.end), both(at_most(whole.begin, chunk.begin), at_most(chunk.end, whole.end)));
    context = context.intersect(affine.condition(within, Scope(whole)).may);
  }
  const Model model(affine, chunk, context);

  std::vector<Footprint> footprints;
  ArraySet partly_stored;
  for (const Group& group : group_accesses(model, kernel)) {
    if (group.elements.is_empty())
      continue;
    const Access& access = *group.first;
    const isl::set used = relaxed(group.elements.params());
    Footprint footprint{access.array(), Use::Read, affine.to_expr(used, context), {}, {}};
    for (unsigned d = 0; d < group.elements.tuple_dim(); ++d) {
      const auto range = range_of(group.elements, d);
      const auto bounds =
          range || access.affine ? std::nullopt : bounds_of(affine, access.element[d], access, Scope(chunk));
      footprint.box.push_back(
          range    ? Interval{affine.to_expr(range->first, used), affine.to_expr(range->second.add_constant(1), used)}
          : bounds ? Interval{bounds->least, bounds->greatest + 1}
                   : Interval{});
    }
    if (kernel.accumulated.contains(access.array()))
      footprint.use = Use::Accumulate;
    else if (access.write)
      footprint.use = Use::Overwrite;
    if (footprint.use == Use::Overwrite &&
        (group.surely_stored.is_empty() || !box_around(group.elements).is_subset(group.surely_stored)))
      partly_stored.insert(access.array());
    footprint.halo = group.reach > 0;
    footprints.push_back(std::move(footprint));
  }
  // A box that is stored in part may overlap another chunk's, whatever that one stores.
  for (Footprint& footprint : footprints)
    if (footprint.use == Use::Overwrite && partly_stored.contains(footprint.array))
      footprint.use = Use::Modify;

  const auto same_bound = [](const Expr& a, const Expr& b) { return a && b ? same(a, b) : !a && !b; };
  std::vector<Footprint> distinct;
  for (const Footprint& footprint : footprints)
    if (std::ranges::none_of(distinct, [&](const Footprint& other) {
          return other.array == footprint.array && other.use == footprint.use &&
                 same(other.condition, footprint.condition) &&
                 std::ranges::equal(other.box, footprint.box, [&](const Interval& a, const Interval& b) {
                   return same_bound(a.begin, b.begin) && same_bound(a.end, b.end);
                 });
        }))
      distinct.push_back(footprint);
  std::ranges::stable_sort(distinct, {}, &Footprint::use);
  return distinct;
}

} // namespace weft::analysis
