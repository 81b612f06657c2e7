// What the samples share: sizes from the command line, and a clock.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>

// The argument at `position`, a whole number from 1 to `largest`, or `fallback` if there are fewer arguments.
inline int size_argument(int argc, char** argv, int position, int fallback, int largest = 1'000'000'000) {
  if (position >= argc)
    return fallback;
  char* end = nullptr;
  const long value = std::strtol(argv[position], &end, 10);
  if (*end != '\0' || value < 1 || value > largest) {
    std::fprintf(stderr, "%s: '%s' is not a whole number from 1 to %d\n", argv[0], argv[position], largest);
    std::exit(2);
  }
  return static_cast<int>(value);
}

// Reports on the standard error, which leaves the standard output the same on every run.
class Stopwatch {
public:
  void report() const {
    std::fprintf(stderr, "seconds: %.6f\n", std::chrono::duration<double>(Clock::now() - start_).count());
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};
