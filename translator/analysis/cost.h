// Rough costs, for choosing among loop orders at translation time and among backends at run time.
#pragma once

#include "ir/walk.h"

namespace weft::analysis {

int operations_in(const ir::Expr& expr);
// The operations that the statements perform, as a double, where one is an addition in one SIMD lane. It uses none of
// the variables in `unknown`. `as_written` asks for the cost of the original loops, and not of a kernel.
ir::Expr work_of(ir::Stmts stmts, const ir::VarSet& unknown, bool as_written);
// How many parallel kernels a driver launches on a CPU.
ir::Expr launches_of(ir::Stmts driver, const ir::VarSet& unknown);
// A typical trip count of the innermost of nested For loops.
ir::Expr typical_trips(const std::vector<const ir::Stmt*>& nest, const ir::VarSet& unknown);

enum class Stride : std::uint8_t { None, Unit, Far };
Stride stride_along(const ir::Expr& element, const ir::Var& counter);
// How badly the accesses of the most deeply nested statements suit SIMD lanes or GPU threads along `counter`.
int lane_cost(ir::Stmts stmts, const ir::Var& counter);

// Visits the statements that lie in the most loops.
void for_each_deepest(ir::Stmts stmts, const std::function<void(const ir::Stmt&)>& visit);

} // namespace weft::analysis
