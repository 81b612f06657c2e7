// weft-cc and weft-c++ stand in for cc and c++. The name by which the program is called picks the language.

#include "driver.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

namespace {

constexpr const char* help = R"( [OPTION]... FILE...
Translates the marked loops in each file, then compiles and links as cc and c++ do.

  --distributed        Link the MPI runtime, so that mpirun shares regions between ranks.
  --exact              Keep floating-point arithmetic in order, with no fused multiply-add.
  --explain            Say what became of each loop.
  --no-cuda            Do not run nvcc.
  --save-temps[=DIR]   Keep the generated files, in DIR or the current folder.
  --compiler WORD...   Use this compiler command, which ends at the next option.
                       The default is $WEFT_CC or cc for weft-cc, and $WEFT_CXX or c++ for weft-c++.

All other options go to the compiler.
)";

} // namespace

int main(int argc, char** argv) {
  using namespace weft::wrapper;
  namespace path = llvm::sys::path;

  wrapper_name = path::filename(argv[0]).str();
  const std::string executable = llvm::sys::fs::getMainExecutable(argv[0], &wrapper_name);
  defer_signals();
  int status = 0;
  try {
    const CommandLine line = parse_command_line({argv + 1, argv + argc}, llvm::StringRef(wrapper_name).contains("++"));
    if (line.has("--help"))
      llvm::outs() << "Usage: " << wrapper_name << help;
    else
      drive(line, path::parent_path(path::parent_path(executable)).str());
  } catch (const Failure& failure) {
    status = failure.status;
  }
  raise_deferred_signal();
  return status;
}
