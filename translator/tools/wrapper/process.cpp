#include "process.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

#include <array>
#include <atomic>
#include <csignal>

namespace weft::wrapper {

std::string wrapper_name;

namespace {

using Redirects = llvm::ArrayRef<std::optional<llvm::StringRef>>;

std::atomic<int> deferred_signal;
std::array<std::atomic<pid_t>, 3> running; // The most at once: a file's own code, its host kernels and its CUDA.

void forward_signal(int signal) {
  deferred_signal = signal;
  for (const pid_t child : running)
    if (child != 0)
      kill(child, signal);
}

std::string find_program(const std::string& name) {
  const llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name);
  if (!path || !llvm::sys::fs::can_execute(*path))
    fail("cannot find the program '" + name + "'");
  return *path;
}

// The status of the first command that failed, or 0.
int execute(llvm::ArrayRef<Words> commands, Redirects redirects) {
  if (deferred_signal != 0)
    throw Failure{1};
  Words programs;
  for (const Words& command : commands)
    programs.push_back(find_program(command.front()));

  std::vector<llvm::sys::ProcessInfo> children;
  std::vector<std::string> errors(commands.size());
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const std::vector<llvm::StringRef> arguments(commands[i].begin(), commands[i].end());
    children.push_back(llvm::sys::ExecuteNoWait(programs[i], arguments, std::nullopt, redirects, 0, &errors[i]));
    running.at(i) = children[i].Pid;
  }
  if (const int signal = deferred_signal)
    forward_signal(signal); // It may have come before the last child was listed.

  int status = 0;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const int code = children[i].Pid != 0 ? llvm::sys::Wait(children[i], std::nullopt, &errors[i]).ReturnCode : -1;
    running.at(i) = 0;
    if (code < 0 && deferred_signal == 0)
      llvm::errs() << wrapper_name << ": error: " << programs[i] << ": " << errors[i] << '\n';
    if (status == 0)
      status = code < 0 ? 1 : code;
  }
  return status;
}

} // namespace

void warn(const llvm::Twine& message) { llvm::errs() << wrapper_name << ": warning: " << message << '\n'; }

void fail(const llvm::Twine& message) {
  llvm::errs() << wrapper_name << ": error: " << message << '\n';
  throw Failure{1};
}

void run(const Words& command) { run_concurrently(command); }

void run_concurrently(llvm::ArrayRef<Words> commands) {
  if (const int status = execute(commands, {}))
    throw Failure{status};
}

bool run_quietly(const Words& command) { return execute(command, {"", "", ""}) == 0; }

void defer_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM})
    if (std::signal(signal, forward_signal) == SIG_IGN)
      std::signal(signal, SIG_IGN);
}

void raise_deferred_signal() {
  if (const int signal = deferred_signal) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

Scratch::Scratch() {
  llvm::SmallString<128> folder;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("weft", folder))
    fail("cannot create a temporary folder (is TMPDIR right?): " + error.message());
  folder_ = folder.str();
}

Scratch::~Scratch() {
  if (const std::error_code error = llvm::sys::fs::remove_directories(folder_))
    warn("cannot remove '" + folder_ + "': " + error.message());
}

} // namespace weft::wrapper
