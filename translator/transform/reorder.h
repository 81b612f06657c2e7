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

private:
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
  };

  void collect(std::span<const ir::Stmt> statements, Unit around, analysis::Scope& scope);
  [[nodiscard]] ir::Block generate(const std::vector<std::size_t>& choice) const;
  [[nodiscard]] ir::Block convert(const isl::ast_node& node, const std::vector<ir::Var>& iterators) const;

  const analysis::Setting& setting_;
  const ir::Stmt& loop_;
  std::vector<Unit> units_; // Empty if the nest cannot be reordered.
  std::vector<Edge> edges_;
};

} // namespace weft::transform
