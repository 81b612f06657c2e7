# How generated files are compiled. The wrappers, and through them weft_translate(), and scripts/gpu-check use these.

set(WEFT_HOST_FLAGS -std=c++17 -O3 -fopenmp-simd -fno-math-errno -fno-trapping-math -ffp-contract=fast)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # GCC 12 may end an integer reduction in MMX registers without clearing them, which turns later long doubles into NaN.
  list(APPEND WEFT_HOST_FLAGS -mno-mmx)
endif()
set(WEFT_NVCC_FLAGS -std=c++17 -O3 -Xcompiler=-fPIC)
set(WEFT_ACPP_FLAGS -std=c++17 -O3 --acpp-pcuda --acpp-pcuda-chevron-launch)

# Ranks start to serve from a constructor of priority 200, and nvcc registers kernels from one without a priority.
set(WEFT_OBJCOPY_FLAGS --rename-section .init_array=.init_array.00160)
