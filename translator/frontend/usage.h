// How a function uses its local variables outside a stretch. Every answer errs on the safe side.
#pragma once

#include "frontend/regions.h"

namespace weft::frontend {

class Usage {
public:
  Usage(const clang::FunctionDecl& function, const clang::SourceManager& sources);

  // Whether only the variable's name can reach it: it is this function's own, and no pointer or reference leaks.
  [[nodiscard]] bool is_plain(const clang::ValueDecl* var, Statements stretch) const;
  [[nodiscard]] bool is_read_later(const clang::ValueDecl* var, Statements stretch) const;
  [[nodiscard]] bool is_named_after(const clang::ValueDecl* var, Statements stretch) const;
  // Whether the stretch may run twice in one call of the function.
  [[nodiscard]] bool may_repeat(Statements stretch) const;

private:
  struct Extent {
    unsigned begin = 0, end = 0;
    [[nodiscard]] bool holds(unsigned offset) const { return begin <= offset && offset <= end; }
  };
  // The code in `reach` always runs after the assignment, and so sees no older value.
  struct Restart {
    Extent assignment, reach;
  };
  enum class Role : std::uint8_t { Read, Overwrite, Escape };
  struct Use {
    unsigned offset;
    Role role;
  };

  void scan(const clang::Stmt* statement, Role role, bool in_lambda);
  [[nodiscard]] Extent extent_of(Statements statements) const;

  const clang::FunctionDecl& function_;
  const clang::SourceManager& sources_;
  llvm::DenseMap<const clang::ValueDecl*, std::vector<Use>> uses_;
  llvm::DenseMap<const clang::ValueDecl*, std::vector<Restart>> restarts_;
  std::vector<Extent> loops_;
  bool jumps_ = false;
};

} // namespace weft::frontend
