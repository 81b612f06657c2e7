// The commands that turn one marked source into one object, and the flags that link such objects.
#pragma once

#include "command_line.h"

namespace weft::wrapper {

class Toolchain {
public:
  // `prefix` holds Weft's bin, include and lib folders.
  Toolchain(const CommandLine& line, std::string prefix) : line_(line), prefix_(std::move(prefix)) {}

  // Also writes the dependency file, if one is wanted, so that it names the user's files and no temporaries.
  [[nodiscard]] bool has_region(const Argument& source) const;

  // Translates the source and compiles all that comes of it.
  void build_object(const Argument& source, const std::string& object) const;

  // Where -c puts the source's object.
  [[nodiscard]] std::string object_of(const Argument& source) const;

  [[nodiscard]] Words include_flags() const { return {"-I" + prefix_ + "/include"}; }
  [[nodiscard]] Words link_flags() const;

private:
  [[nodiscard]] Words user_flags() const;
  [[nodiscard]] Words dependency_flags(const Argument& source) const;
  void translate(const Argument& source, const std::string& folder) const;
  [[nodiscard]] Words nvcc_command(const std::string& kernels, const std::string& object, const Scratch& scratch) const;

  const CommandLine& line_;
  std::string prefix_;
};

} // namespace weft::wrapper
