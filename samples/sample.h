// What the samples share: sizes from the command line, random inputs and a clock.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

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

// Uniform numbers that, unlike those of <random>'s distributions, are the same with every standard library.
class Random {
public:
  double between(double low, double high) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U; // Knuth's MMIX generator.
    return low + (high - low) * 0x1p-32 * static_cast<double>(state_ >> 32);
  }

  template <typename Real> void fill(std::vector<Real>& values, double low, double high) {
    for (Real& value : values)
      value = static_cast<Real>(between(low, high));
  }

private:
  std::uint64_t state_ = 1;
};

// Reports on the standard error, which leaves the standard output the same on every run.
inline void report_seconds(double seconds) { std::fprintf(stderr, "seconds: %.9f\n", seconds); }

class Stopwatch {
public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  void report() const { report_seconds(seconds()); }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};
