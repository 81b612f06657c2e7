#include "analysis/guard.h"

#include "analysis/footprints.h"
#include "analysis/intervals.h"

#include <algorithm>
#include <ranges>

namespace weft::analysis {

using namespace ir;

namespace {

class Checks {
public:
  Checks(Affine& affine, Stretch& stretch) : affine_(affine), stretch_(stretch), scope_(stretch.body) {}

  void assume(const Expr& condition, const Site& site, const Stmt& stmt) {
    if (condition->op == Op::And) {
      assume(condition[0], site, stmt);
      return assume(condition[1], site, stmt);
    }
    const std::vector<Var> counters = site.counters();
    scope_.counters = {counters.begin(), counters.end()};
    if (const Truth truth = affine_.condition(condition, scope_); truth.exact || site.domain.is_subset(truth.must))
      return forbid(affine_.without(site.domain.subtract(truth.must), counters), stmt.text, stmt.location);
    if (condition->op == Op::Or) // The left side says where the right one matters.
      return assume(condition[1], site, stmt);
    const bool is_order = (condition->op == Op::Lt || condition->op == Op::Le) && condition[0]->type == Type::Index;
    const auto a = is_order ? bounds_of(affine_, condition[0], site, scope_) : std::nullopt;
    const auto b = is_order ? bounds_of(affine_, condition[1], site, scope_) : std::nullopt;
    if (!a || !b)
      throw Refusal{stmt.location, "Weft cannot rule out before the loops start that " + stmt.text};
    const Expr reached = affine_.to_expr(affine_.without(site.domain, counters), affine_.anything());
    add(either(invert(reached), binary(condition->op, a->greatest, b->least)), stmt.text, stmt.location);
  }

  void forbid(const isl::set& inputs, const std::string& failure, Location location) {
    if (inputs.is_empty())
      return;
    const auto [entry, is_new] = forbidden_.try_emplace(failure, inputs, location);
    if (!is_new)
      entry->second.first = entry->second.first.unite(inputs).coalesce();
  }

  void finish() {
    for (const auto& [failure, inputs] : forbidden_)
      add(invert(affine_.to_expr(inputs.first, affine_.anything())), failure, inputs.second);
  }

private:
  void add(const Expr& condition, const std::string& failure, Location location) {
    if (is_constant(condition, 0))
      throw Refusal{location, failure};
    if (!is_constant(condition, 1) &&
        std::ranges::none_of(stretch_.checks, [&](const Check& known) { return same(known.condition, condition); }))
      stretch_.checks.push_back({condition, failure});
  }

  Affine& affine_;
  Stretch& stretch_;
  Scope scope_;
  std::map<std::string, std::pair<isl::set, Location>> forbidden_;
};

void add_spans(Affine& affine, const isl::set& elements, bool certain, std::vector<Span>& spans) {
  elements.coalesce().foreach_basic_set([&](const isl::basic_set& piece) {
    const isl::set part(piece), used = part.params();
    if (part.is_empty())
      return;
    Span span{affine.to_expr(used, affine.anything()), {}, {}, certain};
    const isl::pw_multi_aff first = part.lexmin_pw_multi_aff(), last = part.lexmax_pw_multi_aff();
    for (int d = 0; d < static_cast<int>(part.tuple_dim()); ++d) {
      span.first.push_back(affine.to_expr(first.at(d), used));
      span.last.push_back(affine.to_expr(last.at(d), used));
    }
    spans.push_back(std::move(span));
  });
}

// Whether the arrays may be one: each element of `input` that `output` stores is read only by the very statement that
// stores it, so no order of the iterations can tell.
bool works_in_place(const std::vector<const Access*>& input, const std::vector<const Access*>& output) {
  const ArrayInfo &a = *input[0]->array(), &b = *output[0]->array();
  if (a.storage != Storage::Program || b.storage != Storage::Program || a.record_size != 0 || b.record_size != 0 ||
      a.type != b.type || !std::ranges::equal(a.extents, b.extents, same))
    return false;
  const auto only_meet_in_one_statement = [](const Access& read, const Access& store) {
    const isl::map pairs = same_element(read, store);
    if (read.order != store.order ||
        std::ranges::any_of(read.path, [](const Stmt* stmt) { return stmt->kind == Kind::While; }))
      return pairs.is_empty();
    return pairs.is_subset(pairs.domain().identity());
  };
  return std::ranges::all_of(output, [&](const Access* store) {
    return !store->write ||
           std::ranges::all_of(input, [&](const Access* read) { return only_meet_in_one_statement(*read, *store); });
  });
}

// The subscripts of one dimension, or null if they depend on data.
Interval range_used(Affine& affine, const isl::set& elements, unsigned dimension) {
  const auto range = range_of(elements, dimension);
  if (!range)
    return {};
  const isl::set used = elements.params();
  const Expr reached = affine.to_expr(used, affine.anything());
  return {select(reached, affine.to_expr(range->first, used), integer(0)),
          select(reached, affine.to_expr(range->second.add_constant(1), used), integer(0))};
}

// Rows that lie apart are taken as a rectangle if they are used as one: every row in the span is then copied equally
// wide. Otherwise they are ragged, and each vector's own size or an inspector tells how much of each row exists.
bool derive_rectangle(Affine& affine, const std::vector<const Access*>& accesses, const Effects& effects,
                      Stretch& stretch) {
  const Array& array = accesses[0]->array();
  const ArrayBinding& binding = *std::ranges::find(stretch.arrays, array, &ArrayBinding::array);
  isl::set all = accesses[0]->elements();
  for (const Access* access : accesses)
    all = all.unite(access->elements()).coalesce();
  const Interval rows = range_used(affine, all, 0), columns = range_used(affine, all, 1);
  const bool knows_sizes = binding.row_ends && (binding.holder == ArrayBinding::Holder::Vector || binding.bytes);
  const bool is_swapped = effects.swapped.contains(array);
  const auto is_box = [](const isl::set& set) { return box_around(set).is_subset(relaxed(set)); };
  array->ragged |= !rows.begin || !columns.begin ||
                   (knows_sizes && !is_swapped && !binding.row_size && !is_box(all) &&
                    !std::ranges::all_of(accesses, [&](const Access* access) { return is_box(access->elements()); }));
  if (array->ragged && is_swapped)
    throw Refusal{accesses[0]->element->location,
                  "'" + array->name + "' is swapped, and which parts of its rows are used depends on data",
                  "store the rows in one block"};
  if (!array->ragged)
    stretch.columns[array] = columns;
  else if (knows_sizes)
    stretch.whole_rows[array] = rows;
  return !array->ragged;
}

} // namespace

isl::set leaves_row(Affine& affine, const Access& access, unsigned dimension, const Expr& extent) {
  const isl::set elements = access.relation.range(), space = isl::set::universe(elements.space());
  const isl::pw_aff subscript = dimension_of(space, dimension);
  const isl::pw_aff limit = on_space_of(space, affine.convert(extent, Scope(Block{})).value());
  return elements.intersect(subscript.lt_set(on_space_of(space, affine.constant(0))).unite(subscript.ge_set(limit)))
      .params();
}

void derive_checks(Affine& affine, Stretch& stretch) {
  const Model model(affine, stretch.body, affine.anything());
  Checks checks(affine, stretch);
  for (const Site& site : model.assumptions())
    checks.assume(site.path.back()->value, site, *site.path.back());
  for (const Access& access : model.accesses()) {
    const Array& array = access.array();
    // Where the program declares the rows, it is undefined to leave them, and only a sure case is worth a check.
    if (array->storage != Storage::Program || !access.affine || (!access.certain && !array->reshaped))
      continue;
    for (unsigned d = 1; d < access.element->subscripts().size(); ++d)
      checks.forbid(leaves_row(affine, access, d, array->extents[d - 1]),
                    "a subscript of '" + array->name + "' leaves its row", access.element->location);
  }
  checks.finish();
}

void derive_spans(Affine& affine, Stmts body, const std::function<bool(const Stmt&)>& in_driver, Stretch& stretch) {
  const Model model(affine, body, affine.anything(), in_driver);
  const Scope scope(body);
  std::map<Array, std::vector<const Access*>, ById> by_array;
  for (const Access& access : model.accesses())
    by_array[access.array()].push_back(&access);

  const Effects effects = effects_of(body);
  for (const auto& [input, reads] : by_array)
    for (const auto& [output, uses] : by_array)
      if (effects.swapped.empty() && !effects.stored.contains(input) && effects.stored.contains(output) &&
          works_in_place(reads, uses))
        stretch.in_place.emplace_back(input, output);

  for (const auto& [array, accesses] : by_array) {
    if (array->storage == Storage::Rows && !derive_rectangle(affine, accesses, effects, stretch))
      continue;
    std::vector<Span>& spans = stretch.spans[array];
    std::map<std::pair<bool, bool>, isl::set> parts; // By whether they are flat, and certain.
    for (const Access* access : accesses) {
      isl::set elements = access->elements();
      const isl::set space = isl::set::universe(elements.space());
      // A declared row exists as a whole, wherever in it an unknown subscript points.
      for (unsigned d = 1;
           d < elements.tuple_dim() && array->storage != Storage::Rows && !(access->affine && access->certain); ++d)
        elements = elements.intersect(dimension_of(space, d).ge_set(on_space_of(space, affine.constant(0))))
                       .intersect(dimension_of(space, d).lt_set(
                           on_space_of(space, affine.convert(array->extents[d - 1], Scope(Block{})).value())));
      if (!range_of(elements, 0) && array->storage != Storage::Rows) {
        Span span{boolean(true), {}, {}, false};
        if (const auto bounds = bounds_of(affine, linear_subscript(access->element), *access, scope))
          span = {affine.to_expr(elements.params(), affine.anything()),
                  {bounds->least},
                  {bounds->greatest},
                  bounds->reached && access->certain};
        if (std::ranges::none_of(spans, [&](const Span& known) {
              return same(known.condition, span.condition) && known.certain == span.certain &&
                     std::ranges::equal(known.first, span.first, same) &&
                     std::ranges::equal(known.last, span.last, same);
            }))
          spans.push_back(span);
        continue;
      }
      const bool certain =
          access->certain && (array->storage != Storage::Rows || box_around(elements).is_subset(elements));
      const auto [part, is_new] = parts.try_emplace({access->is_flat(), certain}, elements);
      part->second = is_new ? elements : part->second.unite(elements).coalesce();
    }
    for (const auto& [kind, elements] : parts) {
      const auto sure = parts.find({kind.first, true});
      if (kind.second || sure == parts.end() || !elements.is_subset(sure->second))
        add_spans(affine, elements, kind.second, spans);
    }
  }
}

} // namespace weft::analysis
