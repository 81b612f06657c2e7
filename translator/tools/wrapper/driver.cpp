#include "driver.h"

#include "toolchain.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

namespace weft::wrapper {
namespace {

// A command that came in a response file may be too long to pass on without one.
void run_compiler(const Words& compiler, const Words& arguments) {
  const std::vector<llvm::StringRef> views(arguments.begin(), arguments.end());
  if (llvm::sys::commandLineFitsWithinSystemLimits(compiler.front(), views)) {
    run(compiler + arguments);
    return;
  }
  const Scratch scratch;
  const std::string path = scratch.path("arguments");
  std::string text;
  llvm::raw_string_ostream stream(text);
  for (const std::string& argument : arguments) {
    llvm::sys::printArg(stream, argument, /*Quote=*/true);
    stream << '\n';
  }
  if (const std::error_code error = llvm::sys::writeFileWithEncoding(path, text))
    fail("cannot write '" + path + "': " + error.message());
  run(compiler + Words{"@" + path});
}

} // namespace

void drive(const CommandLine& line, const std::string& prefix) {
  const Toolchain toolchain(line, prefix);
  const Words sources = line.words_of({Role::source});
  const std::size_t inputs = sources.size() + line.words_of({Role::other_input}).size();
  if (line.last_stage == Stage::object && line.output && sources.size() > 1)
    fail("cannot specify '-o' with '-c' and multiple files");
  for (const std::string& source : sources)
    if (line.output && llvm::sys::fs::equivalent(source, *line.output))
      fail("input file '" + source + "' is the same as output file");
  const bool links = line.last_stage == Stage::link && (inputs > 0 || line.has_prefix("-l"));
  const Words link_flags = links ? toolchain.link_flags() : Words{};

  const Scratch scratch;
  Words remaining;
  std::size_t finished = 0;
  for (const auto& [position, argument] : llvm::enumerate(line.arguments)) {
    if (argument.role != Role::source || line.last_stage == Stage::preprocess || !toolchain.has_region(argument)) {
      llvm::append_range(remaining, argument.words);
    } else if (line.last_stage < Stage::object) {
      if (line.last_stage == Stage::assembly)
        warn("-S leaves the regions of '" + argument.words.front() + "' untranslated; use -c --save-temps");
      llvm::append_range(remaining, argument.words + Words{"-Wno-unknown-pragmas"});
    } else if (line.last_stage == Stage::object) {
      toolchain.build_object(argument, toolchain.object_of(argument));
      ++finished;
    } else {
      const std::string object = scratch.path(llvm::Twine(position) + ".o");
      toolchain.build_object(argument, object);
      if (argument.forced_language == "none")
        remaining.push_back(object);
      else
        llvm::append_range(remaining, Words{"-x", "none", object, "-x", argument.forced_language});
    }
  }
  if (finished > 0 && finished == inputs)
    return;
  if (inputs > 0)
    llvm::append_range(remaining, toolchain.include_flags());
  if (line.exact)
    remaining.emplace_back("-ffp-contract=off");
  run_compiler(line.compiler, remaining + link_flags);
}

} // namespace weft::wrapper
