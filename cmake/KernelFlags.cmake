# How generated files are compiled. The wrappers, and through them weft_translate(), and scripts/gpu-check use these.

set(WEFT_HOST_FLAGS -std=c++17 -O3 -fopenmp-simd -fno-math-errno -fno-trapping-math -ffp-contract=fast)
set(WEFT_NVCC_FLAGS -std=c++17 -O3 -Xcompiler=-fPIC)
set(WEFT_ACPP_FLAGS -std=c++17 -O3 --acpp-pcuda --acpp-pcuda-chevron-launch)

# Ranks start to serve from a constructor of priority 200, and nvcc registers kernels from one without a priority.
set(WEFT_OBJCOPY_FLAGS --rename-section .init_array=.init_array.00160)
