// The pragmas of a file: Weft's own, and those of OpenMP and OpenACC that bear on loops.
#pragma once

#include "ir/stretch.h"

#include <clang/Lex/Preprocessor.h>

namespace weft::frontend {

// `w[first:length]` in a `private` clause.
struct Section {
  std::string array;
  std::string end;                  // first + length, as source text.
  std::vector<std::string> names{}; // The identifiers in it.
};

struct Directive {
  enum class Kind : std::uint8_t {
    Weft,
    Scop,
    EndScop,
    Hint,      // Another tool's pragma that belongs to the next statement, and means nothing in a sequential program.
    Exclusive, // `omp atomic` or `omp critical`: iterations do share what the next statement stores.
    Team,      // An OpenMP directive that involves the threads of an enclosing parallel region.
  };
  Kind kind = Kind::Weft;
  clang::SourceLocation begin, end;
  ir::Promises promises{};
  std::vector<Section> sections{};
  ir::Options options{};
  unsigned collapse = 1; // How many nested loops the promises cover.
};

// Fills `directives` in source order as the preprocessor runs, and reports malformed clauses.
void collect_directives(clang::Preprocessor& preprocessor, std::vector<Directive>& directives);

} // namespace weft::frontend
