// User names that mean something to C++, CUDA, OpenCL or the generated code are changed, and others are kept.
// RUN: %weft %s -o %t -- -Werror
// RUN: FileCheck %s < %t/names.weft.cu
// RUN: FileCheck %s < %t/names.weft.cl
// RUN: cc -fsyntax-only -I %{include} %t/names.weft.c
// RUN: c++ -std=c++17 -fsyntax-only -I %{include} %t/names.weft.host.cpp
// RUN: clang -fsyntax-only -DIndex=int %t/names.weft.cl

// CHECK: void loop_at_line_[[#@LINE+5]](
// CHECK: kernel_[i] = half_ + local_[i] * threadIdx_ + temperature;
void keywords(int n, double* kernel, double half, const double* local, double threadIdx, double temperature) {
#pragma weft
  // The loop's own line names the kernel.
  for (int i = 0; i < n; i++)
    kernel[i] = half + local[i] * threadIdx + temperature;
}

// CHECK: void loop_at_line_[[#@LINE+4]](
// CHECK: min_ + min_v2 + class_
int generated(int step, int min, int min_, int class, int run, int Index, const int* partials, int größe, int total) {
#pragma weft
  for (int chunk = 0; chunk < step; chunk++)
    total += min + min_ + class + run + Index + größe + partials[chunk];
  return total;
}

// CHECK: void loop_at_line_[[#@LINE+4]](
// CHECK: sum += a[i]
int file_scope(int n, const int* a, int Element_of_partials, int weft_outcome, int weft_copy_sum, int sum) {
#pragma weft
  for (int i = 0; i < n; i++)
    sum += a[i] * Element_of_partials + weft_outcome + weft_copy_sum;
  return sum;
}
