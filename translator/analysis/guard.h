// The run-time guard: what analysis assumed, as conditions on the stretch's inputs, and each array's span.
#pragma once

#include "analysis/parallelism.h"
#include "ir/stretch.h"

namespace weft::analysis {

// Adds a check for each Assume statement, and for each subscript that must stay within its row.
// Throws ir::Refusal if an assumption depends on data.
void derive_checks(Affine& affine, ir::Stretch& stretch);

// Adds the spans of the arrays that `body` uses. Control flow that `in_driver` accepts only decides whether kernels
// run.
void derive_spans(Affine& affine, ir::Stmts body, const std::function<bool(const ir::Stmt&)>& in_driver,
                  ir::Stretch& stretch);

// The inputs for which an access's subscript leaves 0 <= subscript < extent.
isl::set leaves_row(Affine& affine, const Access& access, unsigned dimension, const ir::Expr& extent);

} // namespace weft::analysis
