#include "core/failure.h"

#include "core/ranks.h"

#include <atomic>
#include <cstdio>
#include <unistd.h>

namespace weft {
namespace {

thread_local const char* current_file = nullptr;
thread_local int current_line = 0;

} // namespace

void set_current_region(const char* file, int line) {
  current_file = file;
  current_line = line;
}

void fail(const std::string& cause) {
  const std::string place = current_file ? current_file + (":" + std::to_string(current_line)) + ": " : "";
  fail_with_message("weft: " + place + cause);
}

void fail_with_message(const std::string& message) {
  static constinit std::atomic<bool> failing = false;
  while (failing.exchange(true))
    pause(); // Another thread is ending the program.
  Ranks* ranks = Ranks::world;
  if (ranks && ranks->rank() != 0)
    ranks->report_to_root(message);
  std::fflush(stdout);
  std::fprintf(stderr, "%s\n", message.c_str());
  std::fflush(nullptr);
  if (ranks)
    ranks->end_all();
  _exit(1); // The program's destructors would see a region's half-finished results.
}

} // namespace weft
