# Every sample, and every program in programs/, is built once and then run in each of these setups.
set(setups auto cpu opencl cpu-ranks2 cpu-ranks3 cpu-ranks4 opencl-ranks2 cpu-verify opencl-verify cuda cuda-ranks2)

list(JOIN features "," feature_list)

function(add_harness_test source step)
  get_filename_component(program "${source}" NAME)
  set(name "end-to-end/${program}/${step}")
  add_test(NAME ${name} COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/harness.py" "${source}" ${step}
                                "${CMAKE_CURRENT_BINARY_DIR}/built/${program}" "--features=${feature_list}")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
                       "PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts;WEFT_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  if(step STREQUAL "build")
    set_tests_properties(${name} PROPERTIES FIXTURES_SETUP ${program})
  else()
    set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED ${program})
  endif()
endfunction()

file(GLOB samples CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/samples/*.cpp")
file(GLOB programs CONFIGURE_DEPENDS programs/*.c programs/*.cpp)
foreach(source IN LISTS samples programs)
  foreach(step build ${setups})
    add_harness_test("${source}" ${step})
  endforeach()
endforeach()
foreach(source IN LISTS samples)
  add_harness_test("${source}" oclgrind)
endforeach()
foreach(step cpu-ranks4-traffic opencl-traffic cuda-traffic)
  add_harness_test("${PROJECT_SOURCE_DIR}/samples/heat.cpp" ${step})
endforeach()
