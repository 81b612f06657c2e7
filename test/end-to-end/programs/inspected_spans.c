// Arrays of unknown size, each between two pages that cannot be touched and no longer than its subscripts need. A span
// that is too long faults when it is copied, and one that is too short gives wrong results.
#include "include/digest.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { n = 64, m = 32, count = 8192 }; // `count` doubles fill whole pages.

static double* fenced(void) {
  const long page = sysconf(_SC_PAGESIZE), bytes = count * sizeof(double);
  char* memory = mmap(NULL, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED || mprotect(memory + page, bytes, PROT_READ | PROT_WRITE) != 0)
    abort();
  double* elements = (double*)(memory + page);
  for (int k = 0; k < count; k++)
    elements[k] = 1 + scrambled(k);
  return elements;
}

static void strided(const short* row, const unsigned char* column, int stride, const double* a, double* out) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      out[i * m + j] = a[row[i] * stride + column[j]];
  DIGEST("strided", out, n * m);
}

static void filtered(const long* from, int limit, const double* a, double* out) {
#pragma weft
  for (int i = 0; i < n; i++)
    out[i] = from[i] < limit ? a[count - 1 - from[i]] : -1;
  DIGEST("filtered", out, n);
}

static void triangle(const int* offset, const double* a, double* out) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++)
      out[i] += a[offset[i] + offset[j] - j];
  DIGEST("triangle", out, n);
}

static void rows(const int* start, const int* column, const double* a, double* out) {
#pragma weft
  for (int i = 0; i < n; i++) {
    out[i] = 0;
    for (int k = start[i]; k < start[i + 1]; k++)
      out[i] += a[column[k]];
  }
  DIGEST("rows", out, n);
}

int main(void) {
  const double* a = fenced();
  static double out[n * m];
  short row[n];
  unsigned char column[m];
  long from[n];
  int offset[n], start[n + 1], columns[3 * n];
  for (int i = 0; i < n; i++) {
    row[i] = (short)(i * 5 % n);
    column[i % m] = (unsigned char)(i % m * 127 / (m - 1));
    from[i] = i % 2 ? 2 * count : i * (count - 1) / (n - 2);
    offset[i] = i == n - 1 ? count - 1 : i;
  }
  strided(row, column, 128, a, out);
  strided(row, column, -128, a + count - 128, out);
  filtered(from, count, a, out);
  filtered(from, 0, NULL, out);
  triangle(offset, a - 1, out);

  for (int i = 0; i <= n; i++)
    start[i] = 2 * i + 9;
  for (int k = 0; k < 3 * n; k++)
    columns[k] = k < start[0] || k >= start[n] ? -5 : (k - 9) * (count - 1) / (2 * n - 1);
  rows(start, columns, a, out);
  start[0] = 40; // These rows end before they begin, and the others reach beyond both.
  start[n] = 60;
  rows(start, columns, a, out);
  return 0;
}
