#include "ir/stmt.h"

#include <iterator>

namespace weft::ir {

Stmt declare(const Var& var, Expr value, Location location) {
  return {.kind = Kind::Declare, .location = location, .var = var, .value = std::move(value)};
}

Stmt declare(const Array& array) { return {.kind = Kind::DeclareArray, .array = array}; }

Stmt assign(Expr target, Expr value, Location location) {
  return {.kind = Kind::Assign, .location = location, .target = std::move(target), .value = std::move(value)};
}

Stmt if_then(Expr condition, Block body, Block otherwise) {
  return {.kind = Kind::If, .value = std::move(condition), .body = std::move(body), .otherwise = std::move(otherwise)};
}

Stmt while_loop(Expr condition, Block body, Location location) {
  return {.kind = Kind::While, .location = location, .value = std::move(condition), .body = std::move(body)};
}

Stmt for_loop(const Var& counter, Expr begin, Expr end, Block body, Location location) {
  return {.kind = Kind::For,
          .location = location,
          .var = counter,
          .begin = std::move(begin),
          .end = std::move(end),
          .step = integer(1),
          .body = std::move(body)};
}

Stmt assume(Expr condition, std::string failure, Location location) {
  return {.kind = Kind::Assume, .location = location, .value = std::move(condition), .text = std::move(failure)};
}

Stmt barrier() { return {.kind = Kind::Barrier}; }

Stmt transpose(const Stmt& rows, const Stmt& columns, Stmt copy) {
  return {.kind = Kind::Transpose, .body = {with_body(rows, {with_body(columns, {std::move(copy)})})}};
}

Stmt with_body(const Stmt& stmt, Block body) {
  return {.kind = stmt.kind,
          .location = stmt.location,
          .var = stmt.var,
          .value = stmt.value,
          .begin = stmt.begin,
          .end = stmt.end,
          .step = stmt.step,
          .body = std::move(body),
          .promises = stmt.promises};
}

void append(Block& block, Block more) {
  block.insert(block.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

} // namespace weft::ir
