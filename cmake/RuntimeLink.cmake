# What a translated program links, given the parts of the runtime that are built. Archives are named within lib/.

set(WEFT_RUNTIME_ARCHIVES libweft_runtime.a)
set(WEFT_SYSTEM_LIBRARIES -lstdc++ -lpthread -ldl -lm)

set(WEFT_NVCC "")
if(TARGET weft_cuda AND NOT WEFT_ACPP)
  find_package(CUDAToolkit REQUIRED QUIET)
  set(WEFT_NVCC "${CUDAToolkit_NVCC_EXECUTABLE}")
  set(WEFT_RUNTIME_ARCHIVES libweft_cuda.a ${WEFT_RUNTIME_ARCHIVES} libweft_cudart.a)
  list(APPEND WEFT_SYSTEM_LIBRARIES -lrt)
endif()

set(WEFT_MPI_LIBRARIES "")
if(TARGET weft_mpi)
  find_package(MPI REQUIRED QUIET COMPONENTS C)
  separate_arguments(WEFT_MPI_LIBRARIES UNIX_COMMAND "${MPI_C_LINK_FLAGS}")
  list(APPEND WEFT_MPI_LIBRARIES ${MPI_C_LIBRARIES})
endif()
