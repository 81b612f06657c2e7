#include "transform/interior.h"

#include "analysis/polynomial.h"

namespace weft::transform {
using namespace ir;
using namespace analysis;

namespace {

constexpr std::int64_t widest_edge = 8;

bool is_choice(const Expr& node) { return node->op == Op::Min || node->op == Op::Max || node->op == Op::Mod; }

// A loop's body, as it is for the iterations that are at least `edge` from both ends.
class Interior {
public:
  Interior(const Setting& setting, const Stmt& whole, const Stmt& loop, std::int64_t edge)
      : body(loop.body), affine_(setting.affine), scope_(loop), counter_(loop.var) {
    scope_.counters.insert(counter_);
    context_ = affine_.inside(for_loop(counter_, whole.begin + edge, whole.end - edge, {}), setting.context);
    if (context_.is_empty())
      return;
    rewrite(body, [&](const Expr& node) { return mentions(node, counter_) && !loads(node) ? decided(node) : node; });
    expand(body, [](Stmt stmt) {
      return stmt.kind != Kind::If || stmt.value->op != Op::Constant ? Block{std::move(stmt)}
             : stmt.value->integer != 0                              ? std::move(stmt.body)
                                                                     : std::move(stmt.otherwise);
    });
  }

  Block body;
  int decisions = 0;

private:
  bool holds(const Expr& condition) { return context_.is_subset(affine_.condition(condition, scope_).must); }

  Expr decided(const Expr& node) {
    if (node->operands.size() != 2 || node[0]->type != Type::Index)
      return node;
    const Expr &a = node[0], &b = node[1];
    Expr result;
    if (is_comparison(node->op))
      result = holds(node) ? boolean(true) : holds(invert(node)) ? boolean(false) : Expr();
    else if (node->op == Op::Min || node->op == Op::Max)
      result = holds(at_most(a, b))   ? node[node->op == Op::Min ? 0 : 1]
               : holds(at_most(b, a)) ? node[node->op == Op::Min ? 1 : 0]
                                      : Expr();
    else if (node->op == Op::Mod)
      for (const Expr& rest : {a, (Polynomial(a) - Polynomial(b)).to_expr()})
        result = holds(both(at_most(integer(0), rest), less(rest, b))) ? rest : result;
    decisions += result ? 1 : 0;
    return result ? result : node;
  }

  Affine& affine_;
  Scope scope_;
  Var counter_;
  isl::set context_;
};

Block cut(const Setting& setting, const Stmt& loop, const Stmt& whole) {
  bool has_test = false;
  for_each_node(loop.body, [&](const Expr& node) {
    has_test |=
        (is_choice(node) || is_comparison(node->op)) && node[0]->type == Type::Index && mentions(node, loop.var);
  });
  if (!has_test || may_trap(whole.end - whole.begin) || may_trap(loop.end - loop.begin) ||
      early_exit_of(loop) != nullptr)
    return {loop};
  const int most = Interior(setting, whole, loop, widest_edge).decisions;
  for (std::int64_t edge = 1; edge <= widest_edge && most > 0; edge *= 2)
    if (Interior interior(setting, whole, loop, edge); interior.decisions == most) {
      const Expr first = whole.begin + edge, past = max(first, whole.end - edge);
      Block parts = {loop, with_body(loop, std::move(interior.body)), loop};
      parts[0].end = min(loop.end, first);
      parts[1].begin = max(loop.begin, first);
      parts[1].end = min(loop.end, past);
      parts[2].begin = max(loop.begin, past);
      return parts;
    }
  return {loop};
}

} // namespace

void separate_interiors(const Setting& setting, Block& block, const Stmt& whole) {
  Block result;
  for (Stmt& stmt : block) {
    const Stmt* original = nullptr;
    if (stmt.kind == Kind::For && loop_depth(stmt) == 1 && stmt.promises.proof == Promises::Proof::None &&
        is_constant(stmt.step, 1))
      for_each_stmt(whole, [&](const Stmt& each) { original = each.var == stmt.var ? &each : original; });
    for (Block* inner : {&stmt.body, &stmt.otherwise})
      if (loop_depth(*inner) > 0 && !is_routine(stmt))
        separate_interiors(setting.inside(stmt, inner == &stmt.otherwise), *inner, whole);
    append(result, original != nullptr ? cut(setting, stmt, *original) : Block{std::move(stmt)});
  }
  block = std::move(result);
}

} // namespace weft::transform
