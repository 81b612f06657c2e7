// The front end parses a file with Clang, lowers its regions to the IR, and rewrites the file to call them.
#pragma once

#include "ir/stretch.h"

#include <functional>

namespace weft::frontend {

struct Request {
  std::string source;
  std::string stem;                 // Of the generated files' names.
  std::vector<std::string> command; // The compiler, its flags and the source.
  std::string directory;            // Where the command runs.
  bool exact = false;
  bool warnings_are_errors = false;
  // Optimises a stretch. It throws ir::Refusal to have the stretch cut into smaller ones.
  std::function<void(ir::Stretch&)> compile;
};

struct Region {
  std::string file;
  unsigned line = 0;
  std::vector<ir::Stretch> stretches;
  std::vector<ir::Remark> remarks; // On statements outside the stretches.
};

struct Translation {
  std::vector<Region> regions;
  std::string rewritten_source;
  std::map<std::string, std::string> rewritten_headers; // By file name.
  std::vector<std::string> dependencies;
  bool is_c = false;
};

// Empty after an error, which has been printed.
std::optional<Translation> translate(const Request& request);

} // namespace weft::frontend
