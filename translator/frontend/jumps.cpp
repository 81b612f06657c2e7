#include "frontend/jumps.h"

#include "ir/walk.h"

#include <algorithm>
#include <utility>

namespace weft::frontend {

using namespace ir;

namespace {

bool may_jump(Stmts stmts, const Var& flag) {
  return any_stmt(stmts, [&](const Stmt& stmt) { return assigns(stmt, flag); });
}

} // namespace

bool always_jumps(const Block& block, const Var& flag) {
  return std::ranges::any_of(block, [&](const Stmt& stmt) {
    return stmt.kind == Kind::If ? always_jumps(stmt.body, flag) && always_jumps(stmt.otherwise, flag)
                                 : assigns(stmt, flag);
  });
}

void structure_jumps(Block& block, const Var& flag) {
  const auto first = std::ranges::find_if(block, [&](const Stmt& stmt) { return may_jump(stmt, flag); });
  if (first == block.end())
    return;
  Block rest(std::make_move_iterator(first + 1), std::make_move_iterator(block.end()));
  block.erase(first + 1, block.end());
  Stmt& stmt = block.back();
  if (stmt.kind == Kind::Assign)
    return;
  if (stmt.kind == Kind::While)
    stmt.value = both(invert(flag), stmt.value);
  else if (always_jumps(stmt.body, flag))
    append(stmt.otherwise, std::exchange(rest, {}));
  else if (always_jumps(stmt.otherwise, flag))
    append(stmt.body, std::exchange(rest, {}));
  structure_jumps(stmt.body, flag);
  structure_jumps(stmt.otherwise, flag);
  if (!rest.empty()) {
    structure_jumps(rest, flag);
    block.push_back(if_then(invert(flag), std::move(rest)));
  }
}

} // namespace weft::frontend
