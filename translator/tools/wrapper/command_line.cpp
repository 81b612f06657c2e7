#include "command_line.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/StringSaver.h>

namespace weft::wrapper {
namespace {

using llvm::StringRef;

bool is_any(StringRef word, std::initializer_list<StringRef> choices) { return llvm::is_contained(choices, word); }

bool starts_with_any(StringRef word, std::initializer_list<StringRef> prefixes) {
  return llvm::any_of(prefixes, [&](StringRef prefix) { return word.starts_with(prefix); });
}

bool takes_value(StringRef flag) {
  return is_any(flag, {"-o", "-x", "-A", "-B", "-D", "-U", "-I", "-L", "-l", "-T", "-u", "-z", "-e"}) ||
         is_any(flag, {"-MF", "-MT", "-MQ", "-MJ", "-include", "-include-pch", "-imacros"}) ||
         is_any(flag, {"-isystem", "-iquote", "-idirafter", "-isysroot", "-imultilib"}) ||
         is_any(flag, {"-iprefix", "-iwithprefix", "-iwithprefixbefore"}) ||
         is_any(flag, {"-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xclang", "-mllvm", "--param"}) ||
         is_any(flag, {"--sysroot", "-target", "-specs", "-wrapper", "-aux-info"}) ||
         is_any(flag, {"-dumpbase", "-dumpbase-ext", "-dumpdir"});
}

std::optional<Stage> stage_of(StringRef flag) {
  return llvm::StringSwitch<std::optional<Stage>>(flag)
      .Cases("-E", "-M", "-MM", "-###", Stage::preprocess)
      .Case("-fsyntax-only", Stage::check)
      .Case("-S", Stage::assembly)
      .Case("-c", Stage::object)
      .Case("-r", Stage::partial_link)
      .Default(std::nullopt);
}

Role role_of(StringRef flag) {
  if (stage_of(flag) || flag.starts_with("-o"))
    return Role::output;
  if (flag.starts_with("-x"))
    return Role::language;
  if (starts_with_any(flag, {"-M", "-Wp,-M"}))
    return Role::dependencies;
  if (starts_with_any(flag, {"-l", "-L", "-T", "-Wl,", "-static", "-shared", "-fuse-ld="}) ||
      is_any(flag, {"-Xlinker", "-u", "-z", "-e", "-s", "-pie", "-no-pie", "-rdynamic"}) ||
      is_any(flag, {"-nostdlib", "-nostartfiles", "-nodefaultlibs"}))
    return Role::link;
  if (starts_with_any(flag, {"-m", "-g", "-fsanitize", "-fno-sanitize", "--target=", "--sysroot", "--gcc-"}) ||
      is_any(flag, {"-target", "-fPIC", "-fpic", "-fPIE", "-fpie", "-fno-omit-frame-pointer"}))
    return Role::target;
  return Role::compile;
}

Argument input(StringRef path, const std::string& forced_language, bool is_cxx) {
  std::string language = forced_language;
  if (language == "none") {
    const StringRef extension = llvm::sys::path::extension(path);
    if (extension == ".c")
      language = is_cxx ? "c++" : "c";
    else if (is_any(extension, {".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP"}))
      language = "c++";
  }
  // A pipe can be read only once, and that must be by the compiler.
  const bool is_source = is_any(language, {"c", "c++"}) && path != "-" && llvm::sys::fs::is_regular_file(path);
  return {{path.str()}, is_source ? Role::source : Role::other_input, language, forced_language};
}

// The variable holds one path, which may have spaces, or a command such as "ccache gcc".
Words compiler_from_environment(bool is_cxx, llvm::StringSaver& saver) {
  const std::string value = llvm::sys::Process::GetEnv(is_cxx ? "WEFT_CXX" : "WEFT_CC").value_or("");
  if (llvm::sys::fs::can_execute(value))
    return {value};
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(value, saver, words);
  return words.empty() ? Words{is_cxx ? "c++" : "cc"} : Words(words.begin(), words.end());
}

// False if the flag is the compiler's.
bool take_own_flag(StringRef flag, CommandLine& line) {
  if (flag == "--distributed")
    line.distributed = true;
  else if (flag == "--no-cuda")
    line.cuda = false;
  else if (flag == "--exact")
    line.exact = true;
  else if (flag == "--explain")
    line.explain = true;
  else if (flag == "--save-temps")
    line.kept_files_folder = ".";
  else if (flag.consume_front("--save-temps="))
    line.kept_files_folder = flag.str();
  else
    return false;
  return true;
}

} // namespace

Words CommandLine::words_of(std::initializer_list<Role> roles) const {
  Words words;
  for (const Argument& argument : arguments)
    if (llvm::is_contained(roles, argument.role))
      llvm::append_range(words, argument.words);
  return words;
}

bool CommandLine::has(StringRef flag) const {
  return llvm::any_of(arguments, [&](const Argument& argument) { return argument.words.front() == flag; });
}

bool CommandLine::has_prefix(StringRef prefix) const {
  return llvm::any_of(arguments,
                      [&](const Argument& argument) { return StringRef(argument.words.front()).starts_with(prefix); });
}

CommandLine parse_command_line(llvm::ArrayRef<const char*> arguments, bool is_cxx) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char*> words(arguments);
  if (llvm::Error error =
          llvm::cl::ExpansionContext(allocator, llvm::cl::TokenizeGNUCommandLine).expandResponseFiles(words))
    fail(llvm::toString(std::move(error)));

  CommandLine line;
  line.compiler = compiler_from_environment(is_cxx, saver);
  std::string forced_language = "none";
  for (std::size_t next = 0; next < words.size();) {
    const StringRef word = words[next++];
    if (take_own_flag(word, line))
      continue;
    if (word == "--compiler") {
      line.compiler.clear();
      while (next < words.size() && words[next][0] != '-')
        line.compiler.emplace_back(words[next++]);
      if (line.compiler.empty())
        fail("missing command after '--compiler'");
      continue;
    }
    if (word == "-" || !word.starts_with("-")) {
      line.arguments.push_back(input(word, forced_language, is_cxx));
      continue;
    }

    Argument flag{{word.str()}, role_of(word), {}, {}};
    if (takes_value(word)) {
      if (next == words.size())
        fail("missing argument to '" + word + "'");
      flag.words.emplace_back(words[next++]);
    }
    const std::string value = flag.words.size() == 2 ? flag.words.back() : word.drop_front(2).str();
    if (const std::optional<Stage> stage = stage_of(word))
      line.last_stage = std::min(line.last_stage, *stage);
    else if (flag.role == Role::output)
      line.output = value;
    else if (flag.role == Role::language)
      forced_language = value;
    line.arguments.push_back(std::move(flag));
  }
  return line;
}

} // namespace weft::wrapper
