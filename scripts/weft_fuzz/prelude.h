// The start of every generated source file: memory, data and checksums.
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

template <class T> class Store {
public:
  explicit Store(int count) : items_(count) {}
  T& operator()(long index) { return items_[index]; }

private:
  std::vector<T> items_;
};
#endif

#define NEW(type, count) ((type*)grab(sizeof(type) * (count)))

static void* blocks[8192];
static int block_count;
static unsigned long dice, checksum;

static void* grab(size_t bytes) { return blocks[block_count++] = calloc(bytes ? bytes : 1, 1); }

static void begin(unsigned long seed) {
  while (block_count > 0)
    free(blocks[--block_count]);
  dice = seed;
}

static int roll(int sides) {
  dice = dice * 6364136223846793005UL + 1442695040888963407UL;
  return (int)((dice >> 33) % sides);
}

static double noise(void) { return (roll(2001) - 1000) / 1000.0; }

static double rarely_nonfinite(double value, int rarity) {
  return roll(rarity) ? value : roll(2) ? NAN : roll(2) ? INFINITY : -INFINITY;
}

static void mix(unsigned long value) { checksum = (checksum ^ value ^ checksum >> 29) * 1099511628211UL + 1; }

// Past the limit a sum may have been rounded, and then its order matters.
static void mix_real(double value, double limit, bool may_be_nonfinite) {
  if (isfinite(value) ? fabs(value) > limit : !may_be_nonfinite)
    puts("too large");
  else
    mix(isnan(value) ? 0x7ff8 : isinf(value) ? 0x7ff0 + (value < 0) : (unsigned long)(long)(value * 16));
}

static double magnitude;
static int rounded_count;

// The added 1 keeps values that are all rounding error from being compared.
static void show_magnitude(void) {
  if (rounded_count > 0)
    printf("%.16e\n", 1 + magnitude);
  magnitude = rounded_count = 0;
}

// Rounded values are compared by the weighted magnitudes of short runs, in which nothing cancels.
static void mix_rounded(double value, bool may_be_huge) {
  if (fabs(value) <= 1e6)
    magnitude += (value < 0 ? -1.5 : 1) * value * (1 + rounded_count % 7 / 7.0);
  else if (may_be_huge)
    mix(8 * rounded_count + (isnan(value) ? 4 : 2 * !isfinite(value) + (value < 0)));
  else
    puts("too large");
  if (++rounded_count == 256)
    show_magnitude();
}

static void show(const char* name) {
  show_magnitude();
  printf("%s %lu\n", name, checksum);
  checksum = 0;
}

static bool is_chosen(long seed, int argc, char** argv) {
  bool chosen = argc == 1;
  for (int k = 1; k < argc; k++)
    chosen |= atol(argv[k]) == seed;
  if (chosen)
    printf("program %ld\n", seed);
  return chosen;
}
