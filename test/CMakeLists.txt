find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
find_file(WEFT_LIT lit.py REQUIRED HINTS "${LLVM_INSTALL_PREFIX}/build/utils/lit")

# What this build and this machine can test. Whether there is a GPU is asked when tests run.
set(features "")
if(WEFT_NVCC)
  list(APPEND features cuda-toolkit)
endif()
find_program(WEFT_MPIRUN mpirun)
if(TARGET weft_mpi AND WEFT_MPIRUN)
  list(APPEND features mpi)
endif()
get_target_property(has_opencl weft_runtime WEFT_HAS_OPENCL)
file(GLOB opencl_drivers /etc/OpenCL/vendors/*.icd)
if(has_opencl AND opencl_drivers)
  list(APPEND features opencl)
endif()
find_program(WEFT_OCLGRIND oclgrind)
if(has_opencl AND WEFT_OCLGRIND)
  list(APPEND features oclgrind)
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
foreach(suite translator interfaces end-to-end)
  add_test(NAME lit/${suite} COMMAND Python3::Interpreter "${WEFT_LIT}" --succinct --verbose --show-unsupported
                                     --no-progress-bar "${CMAKE_CURRENT_BINARY_DIR}/${suite}")
endforeach()

add_test(NAME scripts/comparison COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/interfaces/comparison.py")
set_tests_properties(scripts/comparison PROPERTIES ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts")

set(fuzz_setups cpu-threads3,cpu-threads16,cpu-verify)
if(mpi IN_LIST features)
  string(APPEND fuzz_setups ,cpu-ranks3)
endif()
if(opencl IN_LIST features)
  string(APPEND fuzz_setups ,opencl)
endif()
add_test(NAME fuzz COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/scripts/fuzz" 24-43 --on ${fuzz_setups}
                           --save "${CMAKE_CURRENT_BINARY_DIR}/fuzz")
set_tests_properties(fuzz PROPERTIES ENVIRONMENT "WEFT_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

add_subdirectory(end-to-end)
add_subdirectory(runtime)
