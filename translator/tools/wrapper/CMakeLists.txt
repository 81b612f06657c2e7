# weft-cc, and weft-c++ as a second name for it.

# Each list becomes the inside of a C++ initialiser.
foreach(list HOST_FLAGS NVCC_FLAGS OBJCOPY_FLAGS RUNTIME_ARCHIVES SYSTEM_LIBRARIES MPI_LIBRARIES)
  list(TRANSFORM WEFT_${list} REPLACE "^(.+)$" "R\"(\\1)\"" OUTPUT_VARIABLE literals)
  list(JOIN literals ", " ${list})
endforeach()
configure_file(configuration.h.in configuration.h @ONLY)

add_executable(weft-cc command_line.cpp driver.cpp main.cpp pragmas.cpp process.cpp toolchain.cpp)
target_include_directories(weft-cc PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(weft-cc SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

# A build starts the wrapper for every file, so it loads no large library. Naming the archives, and not their
# targets, leaves out Z3 and zlib, which it does not use.
target_link_libraries(weft-cc PRIVATE "$<TARGET_FILE:LLVMSupport>" "$<TARGET_FILE:LLVMDemangle>" ${CMAKE_DL_LIBS})
target_link_options(weft-cc PRIVATE -pthread -static-libstdc++ -static-libgcc LINKER:--gc-sections)

add_custom_command(TARGET weft-cc POST_BUILD VERBATIM
                   COMMAND "${CMAKE_COMMAND}" -E create_symlink weft-cc "$<TARGET_FILE_DIR:weft-cc>/weft-c++")
