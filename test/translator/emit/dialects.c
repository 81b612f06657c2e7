// One kernel, as CUDA and as OpenCL.
// RUN: %weft %s -o %t -- -Werror
// RUN: FileCheck %s --check-prefix=CUDA < %t/dialects.weft.cu
// RUN: FileCheck %s --check-prefix=OPENCL < %t/dialects.weft.cl

// CUDA: __global__ void loop_at_line_[[#@LINE+17]](const unsigned long long* __restrict__ a,
// CUDA: __shared__ unsigned long long sum_by_thread[
// CUDA: i += (Index)gridDim.x * (Index)blockDim.x)
// CUDA-NEXT: sum += a[i] * 3ULL;
// CUDA: __syncthreads();
// CUDA: while (
// CUDA: __syncthreads();
// OPENCL: __kernel void loop_at_line_[[#@LINE+10]](__global const ulong* restrict
// OPENCL: __local ulong sum_by_thread[
// OPENCL: i += (Index)get_num_groups(0) * (Index)get_local_size(0))
// OPENCL-NEXT: sum += a[i] * 3UL;
// OPENCL: barrier(
// OPENCL: while (
// OPENCL: barrier(
unsigned long tree(int n, const unsigned long* a) {
  unsigned long sum = 0;
#pragma weft
  for (int i = 0; i < n; i++)
    sum += a[i] * 3;
  return sum;
}

// CUDA: __global__ void loop_at_line_[[#@LINE+6]](
// CUDA: atomic_add(&weights[{{.*}}], 0.5f);
// OPENCL: __kernel void loop_at_line_[[#@LINE+4]](
// OPENCL: atomic_add_float(&weights[{{.*}}], 0.5f);
void atomics(int n, const int* bin, float* weights) {
#pragma weft
  for (int i = 0; i < n; i++)
    weights[bin[i]] += 0.5f;
}

// A type that devices lack is never narrowed: its loop gets no device kernel.
// CUDA-NOT: loop_at_line_[[#@LINE+4]]
// OPENCL-NOT: loop_at_line_[[#@LINE+3]]
void extended(int n, long double* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    a[i] /= 3;
}

// CUDA-DAG: <long><<<
// CUDA-DAG: <int><<<
