// The driver names each distribution and exchange, and the entry describes the program's memory.
// RUN: %weft %s -o %t -- -Werror && FileCheck %s < %t/host.weft.host.cpp
// RUN: FileCheck %s --check-prefix=ENTRY < %t/host.weft.host.cpp
// RUN: c++ -std=c++17 -fopenmp-simd -fsyntax-only -Wall -Wextra -Werror -I %{include} %t/host.weft.host.cpp

// CHECK: namespace region_at_line_[[#@LINE+16]] {
// CHECK: run.distribute_in_blocks(now, 0);
// CHECK: run.distribute_in_blocks(next, 0);
// CHECK: for (Index t = 0; t < steps; t++)
// CHECK: // Halo exchange
// CHECK-NEXT: step.fetch(now,
// CHECK: step.launch(
// CHECK: std::swap(now, next);
// CHECK: weft::Backend::cpu
// ENTRY: extern "C" int weft_host_[[#@LINE+7]]_
// ENTRY: return WEFT_RUN_ORIGINAL;
// ENTRY: entry.array("now", {{.*}}weft::Access::write);
// ENTRY: now_operand.is_held_in(
// ENTRY: entry.array("source", {{.*}}weft::Access::read);
// ENTRY: entry.run(
void diffuse(int steps, int n, double*& now, double*& next, const double* source) {
#pragma weft backend(cpu)
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      next[i] = now[i - 1] + now[i + 1] + source[i];
    double* old = now;
    now = next;
    next = old;
  }
}

// CHECK: namespace region_at_line_[[#@LINE+5]] {
// CHECK: step.multiply(
// ENTRY: extern "C" int weft_host_[[#@LINE+3]]_
// ENTRY: return entry.refuse("{{.*}}'c'{{.*}}");
void multiply(int n, int pitch, const double* a, const double* b, double* c) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * pitch + j] += a[i * n + k] * b[k * n + j];
}
