#include "analysis/model.h"

#include <algorithm>

namespace weft::analysis {

using namespace ir;

namespace {

Site narrowed(Site site, const Truth& truth, bool transparent = false) {
  site.domain = site.domain.intersect(truth.may);
  site.certain &= truth.exact || transparent;
  return site;
}

} // namespace

std::vector<Var> Site::counters() const {
  std::vector<Var> vars;
  for (const Stmt* loop : loops)
    vars.push_back(loop->var);
  return vars;
}

isl::set Access::elements() const {
  const auto subscripts = static_cast<unsigned>(element->subscripts().size());
  return isl::manage(
      isl_set_project_out(relation.range().release(), isl_dim_set, subscripts, element->field >= 0 ? 1 : 0));
}

Model::Model(Affine& affine, Stmts root, const isl::set& context,
             const std::function<bool(const Stmt&)>& is_transparent)
    : affine_(affine), scope_(root), is_transparent_(&is_transparent) {
  add(root, {{}, {}, context});
  is_transparent_ = nullptr;
}

void Model::add(Stmts stmts, const Site& around) {
  for (const Stmt& stmt : stmts) {
    Site site = around;
    site.path.push_back(&stmt);
    site.order = ++statement_count_;
    if (stmt.kind == Kind::DeclareArray)
      own_arrays_.insert(stmt.array);
    if (stmt.kind == Kind::Assume) {
      assumptions_.push_back(site);
      continue;
    }
    for (const Expr& input : inputs_of(stmt))
      add(input, site, false);
    if (stmt.target && stmt.target->array)
      add(stmt.target, site, true);

    const bool transparent = *is_transparent_ && (*is_transparent_)(stmt);
    if (stmt.kind == Kind::For) {
      scope_.counters.insert(stmt.var);
      site.loops.push_back(&stmt);
      add(stmt.body, narrowed(site, affine_.iterations(stmt, scope_), transparent));
      scope_.counters.erase(stmt.var);
    } else if (stmt.kind == Kind::While) {
      site.certain &= transparent;
      add(stmt.body, site);
    } else if (stmt.kind == Kind::If) {
      add(stmt.body, narrowed(site, affine_.condition(stmt.value, scope_), transparent));
      if (!stmt.otherwise.empty())
        add(stmt.otherwise, narrowed(site, affine_.condition(invert(stmt.value), scope_), transparent));
    }
  }
}

void Model::add(const Expr& expr, const Site& site, bool write) {
  if (!loads(expr))
    return;
  if (expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or) {
    add(expr[0], site, false);
    for (std::size_t k = 1; k < expr->operands.size(); ++k)
      if (loads(expr[k]))
        add(expr[k],
            narrowed(site, affine_.condition(k == 2 || expr->op == Op::Or ? invert(expr[0]) : expr[0], scope_)), false);
    return;
  }
  if (!write)
    for (const Expr& operand : expr->operands)
      add(operand, site, false);
  if (expr->op != Op::Element || own_arrays_.contains(expr->array))
    return;
  for (auto known = accesses_.rbegin(); known != accesses_.rend() && known->order == site.order; ++known)
    if (known->write == write && same(known->element, expr) && (known->certain || !site.certain) &&
        site.domain.is_subset(known->domain))
      return;

  Access access{site, expr, write, true, {}};
  isl::set named = isl::set::universe(isl::space::unit(affine_.ctx()).add_unnamed_tuple(expr->operands.size()));
  const isl::set space = named;
  for (unsigned d = 0; d < expr->operands.size(); ++d) {
    const std::optional<isl::pw_aff> subscript = affine_.convert(expr[d], scope_);
    if (subscript)
      named = named.intersect(dimension_of(space, d).eq_set(on_space_of(space, *subscript)));
    access.affine &= subscript.has_value();
  }
  access.relation = named.intersect_params(site.domain).unbind_params_insert_domain(affine_.ids_of(site.counters()));
  accesses_.push_back(std::move(access));
}

isl::map with_equal(const isl::map& pairs, std::size_t from, std::size_t to) {
  return isl::manage(
      isl_map_equate(pairs.copy(), isl_dim_in, static_cast<int>(from), isl_dim_out, static_cast<int>(to)));
}

isl::map with_less(const isl::map& pairs, std::size_t from, std::size_t to) {
  return isl::manage(
      isl_map_order_lt(pairs.copy(), isl_dim_in, static_cast<int>(from), isl_dim_out, static_cast<int>(to)));
}

isl::map same_element(const Access& a, const Access& b) {
  if (a.is_flat() != b.is_flat())
    return isl::manage(isl_map_from_domain_and_range(a.relation.domain().release(), b.relation.domain().release()));
  return a.relation.apply_range(b.relation.reverse());
}

isl::map in_order(const Access& a, const Access& b, const isl::map& pairs) {
  isl::map ordered = isl::map::empty(pairs.space());
  isl::map tied = pairs;
  std::size_t depth = 0;
  for (std::size_t k = 0; k < std::min(a.path.size(), b.path.size()) && a.path[k] == b.path[k]; ++k) {
    if (a.path[k]->kind == Kind::While) // Its iterations have no numbers, so either access may come first.
      return ordered.unite(tied);
    if (a.path[k]->kind == Kind::For && depth < std::min(a.loops.size(), b.loops.size())) {
      ordered = ordered.unite(with_less(tied, depth, depth));
      tied = with_equal(tied, depth, depth);
      ++depth;
    }
  }
  return a.order < b.order ? ordered.unite(tied) : ordered;
}

std::vector<Dependence>
Model::conflicts(const std::function<isl::map(const Access&, const Access&, isl::map)>& keep) const {
  std::vector<Dependence> found;
  for (const Access& a : accesses_)
    for (const Access& b : accesses_)
      if ((a.write || b.write) && a.array() == b.array() && a.element->field == b.element->field)
        if (const isl::map pairs = keep(a, b, same_element(a, b)); !pairs.is_empty())
          found.push_back({&a, &b, pairs});
  return found;
}

bool Model::reads_only_own_stores(const Array& array) const {
  return std::ranges::all_of(accesses_, [&](const Access& read) {
    if (read.array() != array || read.write)
      return true;
    isl::set exposed = read.relation.domain();
    for (const Access& store : accesses_)
      if (store.array() == array && store.write && store.affine && store.certain && read.affine &&
          !read.loops.empty() && store.element->field == read.element->field && store.is_flat() == read.is_flat())
        exposed = exposed.subtract(with_equal(in_order(store, read, same_element(store, read)), 0, 0).range());
    return exposed.is_empty();
  });
}

std::vector<Dependence> Model::dependences() const { return conflicts(in_order); }

std::vector<Dependence> Model::carried() const {
  // The root's own bounds may load, before its first iteration.
  return conflicts([](const Access& a, const Access& b, const isl::map& pairs) {
    return a.loops.empty() || b.loops.empty() ? isl::map::empty(pairs.space()) : with_less(pairs, 0, 0);
  });
}

} // namespace weft::analysis
