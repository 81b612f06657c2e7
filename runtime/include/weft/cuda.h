// The one header of a generated CUDA file.
#pragma once

#include <cuda_runtime.h>
#include <weft/kernel.h>

#define WEFT_INLINE __host__ __device__ inline
#include <weft/arithmetic.h>

namespace weft {

inline dim3 grid_of(const Launch& launch) { return dim3(launch.grid[0], launch.grid[1], launch.grid[2]); }
inline dim3 block_of(const Launch& launch) { return dim3(launch.block[0], launch.block[1], launch.block[2]); }

// A product that is never fused with the addition after it, for `exact` regions.
#ifdef __NVCC__
__device__ inline float rounded_product(float a, float b) { return __fmul_rn(a, b); }
__device__ inline double rounded_product(double a, double b) { return __dmul_rn(a, b); }
#else
template <class T> __device__ inline T rounded_product(T a, T b) {
  volatile T product = a * b;
  return product;
}
#endif

template <class T> __device__ inline void atomic_add(T* address, T value) { atomicAdd(address, value); }
__device__ inline void atomic_add(long long* address, long long value) {
  atomicAdd(reinterpret_cast<unsigned long long*>(address), static_cast<unsigned long long>(value));
}

} // namespace weft
