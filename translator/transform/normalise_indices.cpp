#include "analysis/guard.h"
#include "analysis/polynomial.h"
#include "transform/definitions.h"
#include "transform/passes.h"

#include <bit>
#include <utility>

namespace weft::transform {

using namespace ir;

namespace {

// A larger factor suggests a hash, which is meant to wrap.
constexpr std::int64_t max_factor = std::int64_t{1} << 24;

class Normaliser : public DefinitionWalk {
public:
  explicit Normaliser(const Block& body) : unpredictable_(defined_in(body)) {}

private:
  Block visit(Stmt& stmt, const Definitions& known) override {
    known_ = &known;
    location_ = stmt.location;
    original_ = stmt.value;
    if (stmt.target && stmt.target->array)
      stmt.target = normalised(stmt.target);
    if (stmt.value)
      stmt.value = stmt.kind == Kind::DeclareArray ? index(stmt.value) : normalised(stmt.value);
    if (stmt.kind == Kind::For) {
      stmt.begin = index(stmt.begin);
      stmt.end = index(stmt.end);
      if (is_predictable(stmt.begin) && is_predictable(stmt.end))
        unpredictable_.erase(stmt.var);
    }
    return std::exchange(assumptions_, {});
  }

  Expr remember(const Var& var, const Stmt&, const Definitions&) override {
    if (is_real(var->type) || loads(original_) ||
        any_node(original_, [](const Expr& node) { return is_real(node->type); }))
      return {};
    const Expr value = resolved(original_);
    return node_count(value) <= 200 ? value : Expr();
  }

  [[nodiscard]] Expr resolved(const Expr& expr) const {
    return rewrite(expr, [&](const Expr& node) {
      const auto found = node->var ? known_->find(node->var) : known_->end();
      return found != known_->end() ? found->second.value : node;
    });
  }

  // Whether the guard can tell all the values that it takes.
  [[nodiscard]] bool is_predictable(const Expr& expr) const { return !loads(expr) && !mentions(expr, unpredictable_); }

  // Normalises the subscripts and comparisons inside any expression.
  Expr normalised(const Expr& expr) {
    if (is_comparison(expr->op) && !is_real(expr[0]->type))
      if (Expr comparison = compared(expr))
        return comparison;
    if (expr->var && expr->type == Type::Bool && known_->contains(expr->var) && is_predictable(resolved(expr)))
      return normalised(resolved(expr));
    std::vector<Expr> operands;
    const Expr outer_path = path_;
    for (const Expr& operand : expr->operands) {
      const bool lazy = (expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or) && !operands.empty();
      if (lazy)
        path_ = both(outer_path, operands.size() == 2 || expr->op == Op::Or ? invert(operands[0]) : operands[0]);
      operands.push_back(expr->op == Op::Element ? index(operand) : normalised(operand));
    }
    path_ = outer_path;
    return operands.empty() ? expr : with_operands(expr, std::move(operands));
  }

  Expr compared(const Expr& comparison) {
    const Expr a = resolved(comparison[0]), b = resolved(comparison[1]);
    if (!is_predictable(a) || !is_predictable(b))
      return {};
    const std::size_t before = assumptions_.size();
    if (a->type == Type::U64 && a->op == Op::Sub && comparison->op <= Op::Ge) { // A negative difference is huge.
      const Expr p = exact(a[0]), q = exact(a[1]), limit = exact(b);
      if (p && q && limit)
        return comparison->op <= Op::Le ? both(at_most(q, p), binary(comparison->op, p - q, limit))
                                        : either(less(p, q), binary(comparison->op, p - q, limit));
    }
    const Expr x = compared_value(a), y = compared_value(b);
    if (!x || !y)
      assumptions_.resize(before);
    return x && y ? binary(comparison->op, shortest(x), shortest(y)) : Expr();
  }

  // `i - first < count` relies on wrapping, so a 32-bit difference gets both of its cases.
  Expr compared_value(const Expr& side) {
    if (side->type != Type::U32 || side->op != Op::Sub)
      return exact(side);
    const Expr a = exact(side[0]), b = exact(side[1]);
    return a && b ? select(less(a, b), a - b + (std::int64_t{1} << 32), a - b) : Expr();
  }

  Expr index(const Expr& expr) { return shortest(congruent(resolved(expr))); }

  static Expr shortest(const Expr& index) {
    const Expr expanded = analysis::Polynomial(index).to_expr();
    return node_count(expanded) < node_count(index) ? expanded : index;
  }

  // An Index that equals the integer modulo 2 to the power of its width.
  Expr congruent(const Expr& expr) {
    const bool wraps = !is_signed(expr->type) && size_of(expr->type) >= 4;
    if (expr->op == Op::Constant && wraps)
      return cast(Type::Index, cast(expr->type == Type::U32 ? Type::I32 : Type::I64, expr));
    if (expr->op == Op::Cast && !is_real(expr[0]->type) && size_of(expr[0]->type) >= size_of(expr->type) &&
        (wraps || expr->type == Type::Index))
      return congruent(expr[0]);
    if (expr->op == Op::Cast && !is_real(expr[0]->type) && size_of(expr->type) == 8)
      return size_of(expr[0]->type) == 8 ? congruent(expr[0]) : exact_or_converted(expr[0]);
    const auto is_hash_factor = [](const Expr& e) {
      return e->op == Op::Constant && (e->integer > max_factor || e->integer < -max_factor);
    };
    if ((wraps || expr->type == Type::Index) && (expr->op == Op::Neg || (expr->op >= Op::Add && expr->op <= Op::Mul))) {
      const Expr a = congruent(expr[0]), b = expr->op == Op::Neg ? a : congruent(expr[1]);
      if (expr->op != Op::Mul || !wraps || (!is_hash_factor(a) && !is_hash_factor(b)))
        return expr->op == Op::Neg ? negate(a) : binary(expr->op, a, b);
      return converted(expr);
    }
    return expr->var ? converted(expr) : exact_or_converted(expr);
  }

  Expr converted(const Expr& expr) { return cast(Type::Index, normalised(expr)); }

  Expr exact_or_converted(const Expr& expr) {
    const std::size_t before = assumptions_.size();
    if (Expr value = exact(expr))
      return value;
    assumptions_.resize(before);
    return converted(expr);
  }

  // Null unless the guard can check that the value fits the type.
  Expr within(Type type, const Expr& value) {
    const bool opaque = any_node(
        value, [&](const Expr& node) { return node->op == Op::Cast && !node[0]->var && mentions(node, all_defined_); });
    if (!is_predictable(value) || opaque)
      return {};
    const auto require = [&](const Expr& least, const Expr& index, const Expr& greatest) {
      for (const Expr& condition : {at_most(least, index), greatest ? at_most(index, greatest) : boolean(true)})
        assumptions_.push_back(
            assume(either(invert(path_), condition), "integer arithmetic on an index wraps around", location_));
    };
    require(cast(Type::Index, lowest(type)), value, size_of(type) == 8 ? Expr() : cast(Type::Index, highest(type)));
    // The Index arithmetic itself must not overflow, which it cannot if every factor is small enough.
    const analysis::Polynomial sum(value);
    for (const analysis::Polynomial::Term& term : sum.terms())
      for (const Expr& factor : term.factors) {
        const auto spare = std::bit_width(sum.terms().size() * static_cast<std::uint64_t>(std::abs(term.coefficient)));
        const int bits = std::max(0, 62 - static_cast<int>(spare)) / static_cast<int>(term.factors.size());
        const Type source = factor->op == Op::Cast ? factor[0]->type : Type::Index;
        if (8 * size_of(source) > bits && (source != Type::Index || bits < 40) && !same(factor, value))
          require(integer(-(std::int64_t{1} << bits)), factor, integer(std::int64_t{1} << bits));
      }
    return value;
  }

  // An Index that equals the integer, or null.
  Expr exact(const Expr& expr) {
    const Type type = expr->type;
    const bool wraps = !is_signed(type);
    switch (expr->op) {
    case Op::Constant: return type != Type::U64 || expr->integer >= 0 ? cast(Type::Index, expr) : Expr();
    case Op::Cast:
      if (is_real(expr[0]->type))
        break;
      if (expr->lossless || contains_range(type, expr[0]->type))
        return exact(expr[0]);
      if (size_of(type) < 4)
        break;
      if (!wraps && size_of(type) == 8)
        return congruent(expr[0]);
      return within(type, size_of(expr[0]->type) >= size_of(type) ? congruent(expr[0]) : exact_or_converted(expr[0]));
    case Op::Neg:
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
      if (wraps)
        return within(type, congruent(expr));
      return expr->op == Op::Neg ? negate(exact_or_converted(expr[0]))
                                 : binary(expr->op, exact_or_converted(expr[0]), exact_or_converted(expr[1]));
    case Op::Div:
    case Op::Mod:
    case Op::FloorDiv:
    case Op::Min:
    case Op::Max: {
      const Expr a = operand(expr[0]), b = operand(expr[1]);
      if (expr->op == Op::Min && type == Type::U64 && is_constant(expr[1], std::int64_t{1} << 62) &&
          is_predictable(expr))
        return a;
      return a && b ? binary(expr->op, a, b) : Expr();
    }
    case Op::Shl:
    case Op::Shr:
      if (expr[1]->op != Op::Constant || expr[1]->integer < 0 || expr[1]->integer > 24)
        break;
      if (expr->op == Op::Shl)
        return within(type, congruent(expr[0]) * (std::int64_t{1} << expr[1]->integer));
      if (const Expr a = operand(expr[0]))
        return binary(Op::FloorDiv, a, integer(std::int64_t{1} << expr[1]->integer));
      break;
    case Op::BitAnd:
      if (expr[1]->op == Op::Constant && expr[1]->integer > 0 && expr[1]->integer < max_factor &&
          std::has_single_bit(static_cast<std::uint64_t>(expr[1]->integer) + 1) && is_predictable(expr)) {
        const Expr a = congruent(expr[0]), modulus = integer(expr[1]->integer + 1);
        return a - binary(Op::FloorDiv, a, modulus) * modulus;
      }
      break;
    case Op::Select: return chosen(expr);
    default: break;
    }
    return type != Type::U64 ? converted(expr) : expr->var ? within(type, cast(Type::Index, expr)) : Expr();
  }

  Expr operand(const Expr& expr) { return expr->type == Type::U64 ? exact(expr) : exact_or_converted(expr); }

  Expr chosen(const Expr& choice) {
    const Expr test = normalised(choice[0]), outer_path = path_;
    path_ = both(outer_path, test);
    const Expr a = operand(choice[1]);
    path_ = both(outer_path, invert(test));
    const Expr b = operand(choice[2]);
    path_ = outer_path;
    if (!a || !b)
      return {};
    if (test->op >= Op::Lt && test->op <= Op::Ge) {
      const bool smaller_first = test->op <= Op::Le;
      if (same(test[0], shortest(a)) && same(test[1], shortest(b)))
        return smaller_first ? min(a, b) : max(a, b);
      if (same(test[0], shortest(b)) && same(test[1], shortest(a)))
        return smaller_first ? max(a, b) : min(a, b);
    }
    return select(test, a, b);
  }

  VarSet unpredictable_;
  const VarSet all_defined_ = unpredictable_;
  const Definitions* known_ = nullptr;
  Expr original_;
  Expr path_ = boolean(true); // Where the expression at hand is evaluated, within its statement.
  Location location_;
  Block assumptions_;
};

} // namespace

void normalise_indices(Stretch& stretch) {
  Normaliser(stretch.body).walk(stretch.body);
  simplify(stretch);
}

void discharge_assumptions(Affine& affine, Stretch& stretch) {
  analysis::derive_checks(affine, stretch);
  const analysis::Scope scope(stretch.body);
  expand(stretch.body, [&](Stmt stmt) {
    if (stmt.kind == Kind::DeclareArray && stmt.value) {
      if (!scope.is_invariant(stmt.value) || may_trap(stmt.value))
        throw Refusal{stmt.location, "the size of '" + stmt.array->name + "' is not known before the loops start",
                      "give it the largest size that it needs"};
      stmt.array->rows = max(std::exchange(stmt.value, {}), integer(1));
    }
    return stmt.kind == Kind::Assume ? Block{} : Block{std::move(stmt)};
  });
  simplify(stretch);
}

} // namespace weft::transform
