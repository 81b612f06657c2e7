# weft_translate(<target> [DISTRIBUTED])
#
# Translates the marked loops in the target's C and C++ sources, and links Weft's runtime. DISTRIBUTED, for an
# executable, shares its regions between MPI ranks. Generated files stay in <build>/weft/<target>/.
#
# The wrapper becomes the target's compiler launcher, so it sees exactly the flags that the compiler would.
function(weft_translate target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "DISTRIBUTED" "" "")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "weft_translate: unknown argument '${arg_UNPARSED_ARGUMENTS}'")
  endif()
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "weft_translate: '${target}' is not a target")
  endif()
  if(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    message(FATAL_ERROR "weft_translate needs a Ninja or Makefile generator, not ${CMAKE_GENERATOR}")
  endif()
  get_target_property(type ${target} TYPE)
  if(arg_DISTRIBUTED AND NOT type STREQUAL "EXECUTABLE")
    message(FATAL_ERROR "weft_translate: DISTRIBUTED belongs to the executable that links '${target}'")
  endif()
  if(arg_DISTRIBUTED AND NOT TARGET Weft::distributed)
    message(FATAL_ERROR "weft_translate: DISTRIBUTED needs MPI. Install libopenmpi-dev and build Weft again.")
  endif()

  get_property(prefix GLOBAL PROPERTY WEFT_PREFIX)
  set(wrapper_for_C weft-cc)
  set(wrapper_for_CXX weft-c++)
  foreach(language C CXX)
    get_property(inner_launcher TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER)
    set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER "${prefix}/bin/${wrapper_for_${language}}"
                 "--save-temps=${CMAKE_BINARY_DIR}/weft/${target}" --compiler ${inner_launcher})
  endforeach()

  # Unlike target_link_libraries, properties suit a project whether or not it uses PRIVATE and PUBLIC.
  if(arg_DISTRIBUTED)
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Weft::distributed)
  else()
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Weft::runtime)
  endif()
  if(type MATCHES "STATIC_LIBRARY|OBJECT_LIBRARY")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES "$<LINK_ONLY:Weft::runtime>")
  endif()

  # Where Weft is part of the same build, it comes first.
  foreach(part weft weft-cc weft_runtime weft_cuda weft_mpi)
    if(TARGET ${part})
      add_dependencies(${target} ${part})
    endif()
  endforeach()
endfunction()
