// Recognises contractions by their subscripts, whatever the loops' order: each counter is a row, a column, a depth or
// a batch. Matrix products, convolutions, distance tables and (min, +) products are all of this kind.
#pragma once

#include "analysis/parallelism.h"
#include "ir/contraction.h"

namespace weft::analysis {

struct Match {
  ir::Contraction contraction;
  ir::Block batch; // The other loops, outermost first and without bodies.
  ir::Stmt update; // The nest's statement.
  // If the iterations do not fill the box: whether there are any, which the box takes for granted, and the loops over
  // columns and depth within one row.
  ir::Expr any;
  ir::Interval row_columns, element_depth;
};

// The nest must be perfect. `axis`, unless null, must be the counter of the rows or of the columns.
std::optional<Match> match_contraction(const Setting& setting, const ir::Stmt& nest, const ir::Var& axis = nullptr);

// A quick test: some statement updates its target inside a loop that the target ignores.
bool may_contract(ir::Stmts stmts);

// The factors of a product, with a negation as the factor -1.
std::vector<ir::Expr> factors_of(const ir::Expr& product);

} // namespace weft::analysis
