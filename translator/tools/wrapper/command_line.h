// A compiler's command line, sorted by which step needs each argument.
#pragma once

#include "process.h"

#include <optional>

namespace weft::wrapper {

enum class Role : unsigned char {
  source,       // C or C++ that may hold a region.
  other_input,  // Objects, libraries, assembly, standard input.
  language,     // -x
  output,       // -o, and the flags that choose the last stage.
  dependencies, // -MD and its relatives.
  link,
  target, // Describes the machine, debugging or sanitizers, so it applies to kernels too.
  compile
};

// A flag with its value, or an input.
struct Argument {
  Words words;
  Role role;
  std::string language;        // Of a source: "c" or "c++".
  std::string forced_language; // What -x says at this point, or "none".
};

// In order: the earliest that any flag asks for is the last that runs.
enum class Stage : unsigned char { preprocess, check, assembly, object, partial_link, link };

struct CommandLine {
  Words compiler;
  std::vector<Argument> arguments; // Without the wrapper's own.
  Stage last_stage = Stage::link;
  std::optional<std::string> output;
  std::optional<std::string> kept_files_folder;
  bool distributed = false;
  bool cuda = true;
  bool exact = false;
  bool explain = false;

  [[nodiscard]] Words words_of(std::initializer_list<Role> roles) const;
  [[nodiscard]] bool has(llvm::StringRef flag) const;
  [[nodiscard]] bool has_prefix(llvm::StringRef prefix) const;
};

// `arguments` excludes the program's name. Response files are expanded.
CommandLine parse_command_line(llvm::ArrayRef<const char*> arguments, bool is_cxx);

} // namespace weft::wrapper
