// Reorders an affine nest, perfect or not, by giving it a new outer loop. Within one of its iterations, the statements
// keep their order, so a new order is valid whenever no dependence runs backwards along that loop.
#pragma once

#include "analysis/parallelism.h"

namespace weft::transform {

class Reordering {
public:
  // The loop must outlive this.
  Reordering(const analysis::Setting& setting, const ir::Stmt& loop);

  // Nests whose outer loop takes, for each statement, one of the counters around it. With `parallel` no dependence
  // crosses that loop; otherwise inner counters are tried first, which gives the right-looking form of a factorisation.
  [[nodiscard]] std::vector<ir::Block> hoisted(bool parallel, std::size_t most) const;

  // A factorisation or a triangular solve, in blocks of its pivots. Within a block, the statements are cut where their
  // other subscripts leave the block, and those that need not wait for one another come apart.
  struct Blocked {
    struct Part {
      ir::Block nest;
      bool is_bulk; // It has most of the work: the deepest statements, on elements outside the block.
    };
    ir::Stmt blocks; // Without a body.
    std::vector<Part> parts;
  };
  // Offers the ways to `accept` until it takes one. In blocking.cpp.
  void blocked(std::int64_t size, bool inner_first, const std::function<bool(const Blocked&)>& accept) const;

private:
  // For each unit, which of its loops gives the new outer counter.
  using Choice = std::vector<std::size_t>;
  class Blocker;

  // Statements that move as one.
  struct Unit {
    std::span<const ir::Stmt> statements;
    std::vector<const ir::Stmt*> loops;
    std::vector<std::size_t> positions; // Among its siblings, in each loop.
    isl::set domain;
  };
  struct Edge {
    std::size_t from, to;
    isl::map iterations;
    std::vector<ir::Var> from_counters, to_counters;
    bool orders_a_sum; // Both only add to the element.
  };

  void collect(std::span<const ir::Stmt> statements, Unit around, analysis::Scope& scope);
  // Visits valid choices until `visit` returns true.
  void search(bool parallel, bool inner_first, const std::function<bool(const Choice&)>& visit) const;
  [[nodiscard]] std::size_t deepest_unit() const;
  // Each unit runs the iterations in its domain.
  [[nodiscard]] ir::Block generate(const Choice& choice, const std::vector<isl::set>& domains,
                                   const isl::set& context) const;
  [[nodiscard]] ir::Block convert(const isl::ast_node& node, const std::vector<ir::Var>& iterators) const;

  const analysis::Setting& setting_;
  const ir::Stmt& loop_;
  std::vector<Unit> units_; // Empty if the nest cannot be reordered.
  std::vector<Edge> edges_;
};

// A quick test: some loop reads an array that the nest stores, at subscripts that follow another counter.
bool may_have_pivots(const ir::Stmt& nest);

} // namespace weft::transform
