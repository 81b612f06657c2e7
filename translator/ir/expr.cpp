#include "ir/expr.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

namespace weft::ir {

int size_of(Type type) {
  switch (type) {
  case Type::Bool:
  case Type::I8:
  case Type::U8: return 1;
  case Type::I16:
  case Type::U16: return 2;
  case Type::I32:
  case Type::U32:
  case Type::F32: return 4;
  case Type::F80: return 16;
  default: return 8;
  }
}

bool is_real(Type type) { return type >= Type::F32; }

bool is_signed(Type type) {
  return type != Type::Bool && type != Type::U8 && type != Type::U16 && type != Type::U32 && type != Type::U64;
}

bool contains_range(Type outer, Type inner) {
  if (is_real(outer) || is_real(inner))
    return false;
  if (inner == Type::Bool || outer == Type::Bool)
    return inner == Type::Bool;
  return is_signed(outer) == is_signed(inner) ? size_of(outer) >= size_of(inner)
                                              : is_signed(outer) && size_of(outer) > size_of(inner);
}

unsigned Named::next_id() {
  static unsigned count = 0;
  return ++count;
}

Var make_var(std::string name, Type type, bool temporary) {
  auto var = std::make_shared<Variable>();
  var->name = std::move(name);
  var->type = type;
  var->temporary = temporary;
  return var;
}

Var fresh_copy(const Var& var) { return make_var(var->name, var->type, var->temporary); }

Array make_array(std::string name, Storage storage, Type type, Expr rows) {
  auto array = std::make_shared<ArrayInfo>();
  array->name = std::move(name);
  array->storage = storage;
  array->type = type;
  array->rows = std::move(rows);
  return array;
}

Expr::Expr(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}
Expr::Expr(const Var& var) : Expr(Node{.op = Op::Variable, .type = var->type, .var = var}) {}
const Expr& Expr::operator[](std::size_t operand) const { return node_->operands[operand]; }

Expr integer(std::int64_t value, Type type) {
  const int unused = 64 - 8 * size_of(type);
  const std::uint64_t top = static_cast<std::uint64_t>(value) << unused;
  if (type == Type::Bool)
    value = value != 0;
  else
    value = is_signed(type) ? static_cast<std::int64_t>(top) >> unused : static_cast<std::int64_t>(top >> unused);
  return Expr(Node{.type = type, .integer = value});
}

Expr real(long double value, Type type) {
  if (type == Type::F32)
    value = static_cast<float>(value);
  else if (type == Type::F64)
    value = static_cast<double>(value);
  return Expr(Node{.type = type, .real = value});
}

Expr boolean(bool value) { return integer(value, Type::Bool); }
Expr number(std::int64_t value, Type type) { return is_real(type) ? real(value, type) : integer(value, type); }

Expr lowest(Type type) {
  if (is_real(type))
    return real(-std::numeric_limits<long double>::infinity(), type);
  return integer(is_signed(type) ? static_cast<std::int64_t>(1ULL << (8 * size_of(type) - 1)) : 0, type);
}

Expr highest(Type type) {
  return is_real(type) ? real(-lowest(type)->real, type) : integer(~lowest(type)->integer, type);
}

Expr element(const Array& array, std::vector<Expr> operands, int field) {
  const Type type = field >= 0 ? array->fields[field].type : array->type;
  return Expr(Node{.op = Op::Element, .type = type, .operands = std::move(operands), .array = array, .field = field});
}

bool is_constant(const Expr& expr, std::int64_t value) {
  return expr->op == Op::Constant && !is_real(expr->type) && expr->integer == value;
}

bool is_variable(const Expr& expr, const Var& var) { return expr->op == Op::Variable && expr->var == var; }
bool is_comparison(Op op) { return op >= Op::Lt && op <= Op::Ne; }

Op mirrored(Op comparison) {
  switch (comparison) {
  case Op::Lt: return Op::Gt;
  case Op::Le: return Op::Ge;
  case Op::Gt: return Op::Lt;
  case Op::Ge: return Op::Le;
  default: return comparison;
  }
}

namespace {

__extension__ using Wide = __int128;

bool is_integer_constant(const Expr& expr) { return expr->op == Op::Constant && !is_real(expr->type); }

Wide value_of(const Expr& constant) {
  return constant->type == Type::U64 ? Wide(static_cast<std::uint64_t>(constant->integer)) : Wide(constant->integer);
}

std::optional<Wide> fold(Op op, Wide a, Wide b) {
  switch (op) {
  case Op::Add: return a + b;
  case Op::Sub: return a - b;
  case Op::Mul: return static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b);
  case Op::Div: return b != 0 ? std::optional(a / b) : std::nullopt;
  case Op::Mod: return b != 0 ? std::optional(a % b) : std::nullopt;
  case Op::FloorDiv: return b > 0 ? std::optional((a < 0 ? a - b + 1 : a) / b) : std::nullopt;
  case Op::Min: return std::min(a, b);
  case Op::Max: return std::max(a, b);
  case Op::Lt: return a < b;
  case Op::Le: return a <= b;
  case Op::Gt: return a > b;
  case Op::Ge: return a >= b;
  case Op::Eq: return a == b;
  case Op::Ne: return a != b;
  default: return std::nullopt;
  }
}

// Gathers the constants of an Index sum on the right: (a + 1) - 3 is a - 2.
Expr offset_by(const Expr& base, std::int64_t offset) {
  if ((base->op == Op::Add || base->op == Op::Sub) && is_integer_constant(base[1]))
    return offset_by(base[0], base->op == Op::Add ? offset + base[1]->integer : offset - base[1]->integer);
  if (offset == 0)
    return base;
  return Expr(Node{.op = offset > 0 ? Op::Add : Op::Sub, .operands = {base, integer(std::abs(offset))}});
}

bool is_modest(const Expr& expr) {
  constexpr std::int64_t limit = std::int64_t{1} << 61;
  return is_integer_constant(expr) && expr->integer > -limit && expr->integer < limit;
}

Expr integer_identity(Op op, const Expr& a, const Expr& b) {
  const bool index = a->type == Type::Index;
  switch (op) {
  case Op::Add:
    if (is_constant(a, 0) || is_constant(b, 0))
      return is_constant(a, 0) ? b : a;
    if (index && (is_modest(a) || is_modest(b)))
      return is_modest(b) ? offset_by(a, b->integer) : offset_by(b, a->integer);
    return index && b->op == Op::Neg ? a - b[0] : Expr();
  case Op::Sub:
    if (is_constant(b, 0))
      return a;
    if (index && is_modest(b))
      return offset_by(a, -b->integer);
    if (index && (is_constant(a, 0) || b->op == Op::Neg))
      return a + negate(b);
    return same(a, b) ? integer(0, a->type) : Expr();
  case Op::Mul:
    if (is_constant(a, 1) || is_constant(b, 0))
      return b;
    if (is_constant(b, 1) || is_constant(a, 0))
      return a;
    return index && is_constant(b, -1) ? negate(a) : Expr();
  case Op::Div:
  case Op::FloorDiv: return is_constant(b, 1) ? a : Expr();
  case Op::Min:
  case Op::Max: return same(a, b) ? a : Expr();
  case Op::And:
  case Op::Or: {
    const bool neutral = op == Op::And;
    if (is_constant(a, neutral) || is_constant(b, !neutral))
      return b;
    return is_constant(b, neutral) || is_constant(a, !neutral) || same(a, b) ? a : Expr();
  }
  default: return {};
  }
}

} // namespace

Expr cast(Type type, const Expr& value, bool lossless) {
  if (value->type == type)
    return value;
  if (is_integer_constant(value))
    return is_real(type) ? real(static_cast<long double>(value_of(value)), type) : integer(value->integer, type);
  if (value->op == Op::Constant && is_real(type))
    return real(value->real, type);
  if (value->op == Op::Cast && !is_real(value->type) &&
      (value->lossless || contains_range(value->type, value[0]->type)))
    return cast(type, value[0], lossless || (value->lossless && contains_range(type, value->type)));
  if (type == Type::Bool)
    return unequal(value, number(0, value->type));
  return Expr(Node{.op = Op::Cast, .type = type, .operands = {value}, .lossless = lossless});
}

Expr unary(Op op, const Expr& a) {
  if (a->op == op)
    return a[0];
  if (op == Op::Neg && a->op == Op::Constant)
    return is_real(a->type) ? real(-a->real, a->type) : integer(static_cast<std::int64_t>(-value_of(a)), a->type);
  if (op == Op::Not && a->op == Op::Constant)
    return boolean(a->integer == 0);
  if (op == Op::Not && is_comparison(a->op) && !is_real(a[0]->type)) {
    constexpr Op opposite[] = {Op::Ge, Op::Gt, Op::Le, Op::Lt, Op::Ne, Op::Eq};
    return binary(opposite[static_cast<int>(a->op) - static_cast<int>(Op::Lt)], a[0], a[1]);
  }
  return Expr(Node{.op = op, .type = a->type, .operands = {a}});
}

Expr binary(Op op, const Expr& a, const Expr& b) {
  const Type type = is_comparison(op) ? Type::Bool : a->type;
  if (is_integer_constant(a) && is_integer_constant(b))
    if (const auto value = fold(op, value_of(a), value_of(b)))
      return integer(static_cast<std::int64_t>(*value), type);
  if (op == Op::Ne && is_constant(b, 0) && a->op == Op::Cast && a[0]->type == Type::Bool)
    return a[0];
  if (!is_real(a->type))
    if (Expr simpler = integer_identity(op, a, b))
      return simpler;
  return Expr(Node{.op = op, .type = type, .operands = {a, b}});
}

Expr select(const Expr& condition, const Expr& then, const Expr& otherwise) {
  if (condition->op == Op::Constant)
    return condition->integer != 0 ? then : otherwise;
  if (same(then, otherwise))
    return then;
  if (then->type == Type::Bool && is_constant(otherwise, 0))
    return both(condition, then);
  if (then->type == Type::Bool && is_constant(otherwise, 1))
    return either(invert(condition), then);
  return Expr(Node{.op = Op::Select, .type = then->type, .operands = {condition, then, otherwise}});
}

Expr call(std::string name, Type type, std::vector<Expr> arguments) {
  return Expr(Node{.op = Op::Call, .type = type, .operands = std::move(arguments), .name = std::move(name)});
}

Expr builtin(std::string name, Type type) {
  return Expr(Node{.op = Op::Builtin, .type = type, .name = std::move(name)});
}

Expr with_operands(const Expr& expr, std::vector<Expr> operands) {
  if (expr->op == Op::Cast)
    return cast(expr->type, operands[0], expr->lossless);
  if (expr->op >= Op::Neg && expr->op <= Op::BitNot)
    return unary(expr->op, operands[0]);
  if (expr->op >= Op::Add && expr->op <= Op::Or)
    return binary(expr->op, operands[0], operands[1]);
  if (expr->op == Op::Select)
    return select(operands[0], operands[1], operands[2]);
  Node node = *expr;
  node.operands = std::move(operands);
  return Expr(std::move(node));
}

bool same(const Expr& a, const Expr& b) {
  if (&*a == &*b)
    return true;
  return a->op == b->op && a->type == b->type && a->integer == b->integer && a->real == b->real &&
         std::signbit(a->real) == std::signbit(b->real) && a->var == b->var && a->array == b->array &&
         a->field == b->field && (a->op == Op::Element || a->name == b->name) &&
         std::ranges::equal(a->operands, b->operands, same);
}

Expr element_count(const Array& array) {
  Expr count = array->rows;
  for (const Expr& extent : array->extents)
    count = count * extent;
  return count;
}

Expr linear_subscript(const Expr& element) {
  const auto subscripts = element->subscripts();
  Expr position = subscripts[0];
  for (std::size_t d = 1; d < subscripts.size(); ++d)
    position = position * element->array->extents[d - 1] + subscripts[d];
  return position;
}

} // namespace weft::ir
