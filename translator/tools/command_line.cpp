#include "tools/command_line.h"

#include <clang/Driver/Options.h>
#include <clang/Tooling/ArgumentsAdjusters.h>
#include <clang/Tooling/JSONCompilationDatabase.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace weft::tools {
namespace {

namespace options = clang::driver::options;

// Only flags that change what the source means are kept. The rest may be GCC's own, or ask for output.
bool bears_on_meaning(const llvm::opt::Arg& argument) {
  using namespace options;
  const llvm::opt::Option option = argument.getOption();
  const bool is_listed = llvm::any_of(std::initializer_list<ID>{OPT_I_Group,
                                                                OPT_D,
                                                                OPT_U,
                                                                OPT_include,
                                                                OPT_imacros,
                                                                OPT_isystem,
                                                                OPT_iquote,
                                                                OPT_idirafter,
                                                                OPT_isysroot,
                                                                OPT__sysroot_EQ,
                                                                OPT_nostdinc,
                                                                OPT_nostdincxx,
                                                                OPT_undef,
                                                                OPT_std_EQ,
                                                                OPT_stdlib_EQ,
                                                                OPT_ansi,
                                                                OPT_x,
                                                                OPT_O_Group,
                                                                OPT_pthread,
                                                                OPT_m_x86_Features_Group,
                                                                OPT_march_EQ,
                                                                OPT_fsigned_char,
                                                                OPT_funsigned_char,
                                                                OPT_fno_signed_char,
                                                                OPT_fshort_enums,
                                                                OPT_fshort_wchar,
                                                                OPT_fpack_struct,
                                                                OPT_fpack_struct_EQ,
                                                                OPT_fwrapv,
                                                                OPT_fno_exceptions,
                                                                OPT_fno_rtti,
                                                                OPT_fno_builtin,
                                                                OPT_fno_builtin_,
                                                                OPT_fchar8__t,
                                                                OPT_fno_char8__t,
                                                                OPT_fms_extensions,
                                                                OPT_fno_operator_names,
                                                                OPT_fgnu89_inline,
                                                                OPT_Wp_COMMA,
                                                                OPT_gcc_toolchain,
                                                                OPT_gcc_install_dir_EQ,
                                                                OPT_ftemplate_depth_EQ,
                                                                OPT_fconstexpr_depth_EQ},
                                      [&](ID id) { return option.matches(id); });
  return is_listed && !(option.matches(OPT_Wp_COMMA) && llvm::StringRef(argument.getValue()).starts_with("-M"));
}

llvm::Expected<clang::tooling::CompileCommand> command_in(const std::string& build_folder, const std::string& source) {
  std::string problem;
  const std::string path = build_folder + "/compile_commands.json";
  auto database = clang::tooling::JSONCompilationDatabase::loadFromFile(
      path, problem, clang::tooling::JSONCommandLineSyntax::AutoDetect);
  if (!database)
    return llvm::createStringError("cannot read '" + path + "': " + problem +
                                   "; configure with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, or pass flags after --");
  const auto commands = clang::tooling::expandResponseFiles(std::move(database), llvm::vfs::getRealFileSystem())
                            ->getCompileCommands(source);
  if (commands.empty())
    return llvm::createStringError("'" + path + "' has no command for '" + source + "'");
  return commands[0];
}

} // namespace

llvm::Expected<frontend::Request> request_for(const std::string& source, const std::string& build_folder,
                                              const std::vector<std::string>& flags) {
  if (const std::error_code error = llvm::sys::fs::access(source, llvm::sys::fs::AccessMode::Exist))
    return llvm::createStringError("cannot read '" + source + "': " + error.message());
  if (llvm::sys::fs::is_directory(source))
    return llvm::createStringError("cannot read '" + source + "': it is a folder");
  frontend::Request request;
  request.source = source;
  request.stem = llvm::sys::path::stem(source);
  llvm::SmallString<256> directory;
  if (const std::error_code error = llvm::sys::fs::current_path(directory))
    return llvm::errorCodeToError(error);
  request.directory = directory.str();

  std::vector<std::string> words;
  if (!build_folder.empty()) {
    llvm::SmallString<256> absolute(source);
    llvm::sys::fs::make_absolute(directory, absolute);
    llvm::sys::path::remove_dots(absolute, true);
    request.source = absolute.str();
    auto command = command_in(build_folder, request.source);
    if (!command)
      return command.takeError();
    request.directory = command->Directory;
    words.assign(command->CommandLine.begin() + 1, command->CommandLine.end());
  }
  llvm::append_range(words, flags);

  std::vector<const char*> pointers;
  for (const std::string& word : words)
    pointers.push_back(word.c_str());
  unsigned missing_index = 0, missing_count = 0;
  const llvm::opt::InputArgList arguments = clang::driver::getDriverOptTable().ParseArgs(
      pointers, missing_index, missing_count, llvm::opt::Visibility(options::ClangOption));
  if (missing_count > 0)
    return llvm::createStringError("'" + words[missing_index] + "' needs a value");
  // GCC accepts some things with a warning that Clang refuses by default.
  request.command = {"clang",
                     "-fsyntax-only",
                     "-w",
                     "-resource-dir",
                     WEFT_CLANG_RESOURCES,
                     "-Wno-implicit-function-declaration",
                     "-Wno-implicit-int",
                     "-Wno-int-conversion",
                     "-Wno-incompatible-function-pointer-types",
                     "-Wno-c++11-narrowing",
                     "-Wno-register"};
  llvm::opt::ArgStringList kept;
  for (const llvm::opt::Arg* argument : arguments) {
    const llvm::StringRef text = arguments.getArgString(argument->getIndex());
    if (text == "-Werror" || text == "-Wno-error")
      request.warnings_are_errors = text == "-Werror";
    else if (text == "-fopenmp" || text.starts_with("-fopenmp=")) // Directives stay out of the syntax tree.
      kept.push_back("-D_OPENMP=201511");
    else if (bears_on_meaning(*argument))
      argument->render(arguments, kept);
  }
  llvm::append_range(request.command, kept);
  request.command.push_back(request.source.starts_with('-') ? "./" + request.source : request.source);
  return request;
}

} // namespace weft::tools
