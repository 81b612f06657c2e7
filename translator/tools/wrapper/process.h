// Runs other programs, and cleans up after them.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/Twine.h>

#include <string>
#include <vector>

namespace weft::wrapper {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Ends the wrapper once the stack has unwound. The cause has been printed, here or by the program that failed.
struct Failure {
  int status;
};

extern std::string wrapper_name; // Starts every message.
void warn(const llvm::Twine& message);
[[noreturn]] void fail(const llvm::Twine& message);

// Both throw a Failure if a command fails, after all have ended.
void run(const Words& command);
void run_concurrently(llvm::ArrayRef<Words> commands);

// Whether the command succeeded. Its messages are dropped.
bool run_quietly(const Words& command);

// A signal that would end the wrapper goes to the running commands instead, so that temporaries are still removed.
void defer_signals();
void raise_deferred_signal();

// A temporary folder that is removed with all that it holds.
class Scratch {
public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::string path(const llvm::Twine& name) const { return (folder_ + "/" + name).str(); }

private:
  std::string folder_;
};

} // namespace weft::wrapper
