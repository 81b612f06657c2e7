// The elements are given the names of scalars, so that the recogniser of reductions decides what a bin may do.
#include "analysis/reductions.h"
#include "transform/indirect.h"
#include "transform/scalars.h"

#include <algorithm>
#include <cmath>

namespace weft::transform {

using namespace ir;
using namespace analysis;

namespace {

// A block does this many operations for each bin that it must clear and combine, and never fewer than the second.
constexpr std::int64_t work_per_bin = 256, least_block_work = 2048;
constexpr std::int64_t max_blocks = 1 << 16;

// One way in which the loop spells an element.
struct Cell {
  Expr element;
  Var own;    // Stands for this spelling.
  Var common; // Stands for all elements of this array and field.
};

class Bins {
public:
  Bins(const Verdict& verdict, Stretch& stretch) : loop_(verdict.loop), stretch_(stretch), body_(loop_.body) {
    spell_out_subscripts(body_);
    for_each_stmt(body_, [&](const Stmt& stmt) {
      if (stmt.target && stmt.target->array && verdict.shared.contains(stmt.target->array))
        add_cell(stmt.target);
    });
    Substitution to_common;
    for (const Cell& cell : cells_)
      to_common[cell.own] = cell.common;
    rewrite(body_, [&](const Expr& node) {
      const auto cell = std::ranges::find_if(cells_, [&](const Cell& each) { return same(each.element, node); });
      return cell != cells_.end() ? Expr(cell->own) : node;
    });
    merged_ = body_;
    rewrite(merged_, substituting(to_common));
  }

  // Whether the loop does nothing with the arrays but fold values into them.
  bool recognise(bool exact) {
    bool is_used_otherwise = false;
    for_each_node(body_, [&](const Expr& node) { is_used_otherwise |= common_of(node) != nullptr; });
    for (const Cell& cell : cells_)
      is_used_otherwise |= cell.element->field >= 0 && cell.element->array->fields[cell.element->field].count > 1;
    for (const Cell& cell : cells_)
      is_used_otherwise |=
          any_node(linear_subscript(cell.element), [&](const Expr& node) { return common_of(node) != nullptr; });
    if (is_used_otherwise)
      return false;
    VarSet tried;
    for (const Cell& cell : cells_)
      if (effects_of(merged_).read.contains(cell.common) && tried.insert(cell.common).second)
        if (std::optional<Reduction> reduction = recognise_reduction(merged_, cell.common, exact);
            !reduction || !add_fold(std::move(*reduction), exact))
          return false;
    return std::ranges::all_of(cells_, [&](const Cell& cell) { return slots_.contains(cell.own); });
  }

  Attempt build(const Verdict& verdict) {
    Expr bins = integer(0), fits = boolean(true);
    for (const Fold& fold : folds_) {
      bins = bins + (fold.span.end - fold.span.begin);
      fits = both(fits, can_shadow(fold.span));
    }
    // A function of the inputs alone, so that the entry can size the temporaries.
    const Expr affordable =
        cast(Type::Index, estimate(loop_, stretch_)) / max(bins * work_per_bin, integer(least_block_work));
    const Expr count = max(min(affordable, integer(max_blocks)), integer(2));
    const Var blocks = make_var("blocks", Type::Index), share = make_var("share", Type::Index);

    Block clearing, combining;
    for (const Fold& fold : folds_) {
      for (const Array& array : fold.arrays)
        stretch_.spans[array] = {{fits, {integer(0), integer(0)}, {count - 1, array->extents[0] - 1}}};
      clearing.push_back(clear(fold));
      combining.push_back(launch(combine(fold, blocks), "the blocks' bins, combined in order"));
    }
    rewrite(body_, substituting(slots_));
    const Expr first = loop_.begin + Expr(block_) * share;
    clearing.push_back(for_loop(loop_.var, first, min(first + share, loop_.end), body_, loop_.location));
    Block parallel = {
        declare(blocks, count),
        declare(share, binary(Op::FloorDiv, max(loop_.end - loop_.begin, integer(0)) + blocks - 1, blocks)),
        launch(for_loop(block_, integer(0), blocks, std::move(clearing), loop_.location),
               "blocks of iterations that fold into bins of their own", verdict.reductions, verdict.accumulated)};
    append(parallel, std::move(combining));
    return {{}, both(fits, is_wanted(at_most(integer(2), affordable))), std::move(parallel), boolean(true)};
  }

private:
  struct Fold {
    Reduction reduction; // Of the common variables.
    Interval span;
    std::vector<Array> arrays; // For each variable of its state: a row of bins for each block.
  };

  void add_cell(const Expr& element) {
    if (std::ranges::any_of(cells_, [&](const Cell& cell) { return same(cell.element, element); }))
      return;
    const Var own = make_var(element->array->name + "_bin", element->type), common = common_of(element);
    cells_.push_back({element, own, common ? common : fresh_copy(own)});
  }

  [[nodiscard]] Var common_of(const Expr& node) const {
    const auto cell = std::ranges::find_if(cells_, [&](const Cell& each) {
      return each.element->array == node->array && each.element->field == node->field;
    });
    return cell != cells_.end() ? cell->common : nullptr;
  }

  [[nodiscard]] const Cell* cell_of(const Var& var) const {
    const auto cell = std::ranges::find_if(cells_, [&](const Cell& c) { return c.own == var || c.common == var; });
    return cell != cells_.end() ? &*cell : nullptr;
  }

  // The merged form shows that all spellings fold alike. Each must be a reduction by itself too, which rules out
  // comparing one bin and storing another.
  bool add_fold(Reduction reduction, bool exact) {
    const Array& array = cell_of(reduction.state[0])->element->array;
    Fold fold{std::move(reduction), measure(array, stretch_), {}};
    const std::vector<Var>& state = fold.reduction.state;
    for (const Var& var : state) {
      fold.arrays.push_back(make_array(var->name + "_by_block", Storage::Temporary, var->type));
      fold.arrays.back()->extents = {max(fold.span.end - fold.span.begin, integer(1))};
    }
    for (const Cell& cell : cells_) {
      if (cell.common != state[0])
        continue;
      const std::optional<Reduction> own = recognise_reduction(body_, cell.own, exact);
      if (!own || own->state.size() != state.size())
        return false;
      const Expr position = linear_subscript(cell.element);
      for (std::size_t k = 0; k < state.size(); ++k) {
        if (const Cell* part = cell_of(own->state[k]);
            k + own->flags < state.size() &&
            (part == nullptr || part->common != state[k] || !same(linear_subscript(part->element), position)))
          return false;
        slots_[own->state[k]] = element(fold.arrays[k], {block_, position - fold.span.begin});
      }
    }
    folds_.push_back(std::move(fold));
    return true;
  }

  [[nodiscard]] Stmt over_bins(const Fold& fold, Block body) const {
    return for_loop(bin_, integer(0), fold.span.end - fold.span.begin, std::move(body), loop_.location);
  }

  [[nodiscard]] Stmt clear(const Fold& fold) const {
    Block stores;
    for (std::size_t k = 0; k < fold.arrays.size(); ++k)
      stores.push_back(assign(element(fold.arrays[k], {block_, bin_}), fold.reduction.identity[k]));
    return over_bins(fold, std::move(stores));
  }

  // The program's elements are touched only where a block has something for them: the others may not exist.
  [[nodiscard]] Stmt combine(const Fold& fold, const Expr& blocks) const {
    const Reduction& reduction = fold.reduction;
    const std::size_t values = reduction.state.size() - reduction.flags;
    Block step;
    Substitution homes;
    for (std::size_t k = 0; k < reduction.state.size(); ++k) {
      step.push_back(declare(reduction.incoming[k], element(fold.arrays[k], {block_, bin_})));
      if (k >= values) {
        step.push_back(declare(reduction.state[k], boolean(false)));
        continue;
      }
      const Expr& sample = cell_of(reduction.state[k])->element;
      std::vector<Expr> operands = {fold.span.begin + bin_};
      operands.resize(sample->field >= 0 ? 2 : 1, integer(0));
      homes[reduction.state[k]] = element(sample->array, std::move(operands), sample->field);
    }
    const Expr later = reduction.incoming[0], identity = reduction.identity[0];
    const Expr was_used = reduction.flags > 0          ? Expr(reduction.incoming[values])
                          : std::isnan(identity->real) ? equal(later, later)
                                                       : unequal(later, identity);
    step.push_back(if_then(was_used, reduction.combine));
    rewrite(step, substituting(homes));
    return over_bins(fold, {for_loop(block_, integer(0), blocks, std::move(step), loop_.location)});
  }

  const Stmt& loop_;
  Stretch& stretch_;
  Block body_, merged_; // With the cells' own variables, and with their common ones.
  std::vector<Cell> cells_;
  std::vector<Fold> folds_;
  Substitution slots_;
  Var block_ = make_var(loop_.var->name + "_block", Type::Index), bin_ = make_var("bin", Type::Index);
};

} // namespace

std::optional<Attempt> as_bins(const Setting& setting, const Stmt& loop, const Verdict& verdict, Stretch& stretch) {
  if (!verdict.carried.empty() || !can_measure(verdict.shared, stretch) || loads(loop.begin) || loads(loop.end) ||
      effects_of(loop).changes(loop.begin) || effects_of(loop).changes(loop.end))
    return std::nullopt;
  // Where subscripts are affine, an inner loop runs over the bins and is parallel itself.
  const Model model(setting.affine, loop, setting.context);
  if (loop_depth(loop) > 1 && std::ranges::all_of(model.accesses(), [&](const Access& access) {
        return !verdict.shared.contains(access.array()) || access.affine;
      }))
    return std::nullopt;
  Bins bins(verdict, stretch);
  return bins.recognise(setting.options.exact) ? std::optional(bins.build(verdict)) : std::nullopt;
}

} // namespace weft::transform
