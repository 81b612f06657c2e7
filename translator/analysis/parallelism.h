// Decides whether a loop's iterations may run in any order, and if not, says why.
#pragma once

#include "analysis/model.h"
#include "ir/stretch.h"

namespace weft::analysis {

// What every analysis and pass of one stretch shares.
struct Setting {
  Affine& affine;
  const ir::Options& options;
  isl::set context; // What is known of the sizes and of the counters of the loops around.

  ir::VarSet counters{};

  [[nodiscard]] Setting inside(const ir::Stmt& stmt, bool otherwise = false) const;
};

struct Verdict {
  std::optional<ir::Refusal> obstacle;
  ir::Stmt loop; // With the statements that set the reductions' flags.
  std::vector<ir::Reduction> reductions;
  ir::ArraySet accumulated; // Several iterations may add to one element of these.
  ir::ArraySet shared;      // The arrays that carry the other dependences.
  ir::VarSet carried;       // The scalars that are no reductions.

  [[nodiscard]] bool is_parallel() const { return !obstacle && accumulated.empty(); }
  [[nodiscard]] bool is_independent() const { return is_parallel() && reductions.empty(); }
};

Verdict classify(const Setting& setting, const ir::Stmt& loop);

// Whether the inner loops add to the same elements of the accumulated arrays in every iteration.
bool shares_its_sums(const Verdict& verdict);

// Whether every use of the array in the statements has the form a[x] = a[x] + y.
bool is_only_added_to(ir::Stmts stmts, const ir::Array& array);

// How the user wrote an access, in quotes.
std::string quoted(const ir::Expr& element);

} // namespace weft::analysis
