# The package that find_package(Weft) loads, from the build tree or from an installation.

set(package_folder "${PROJECT_BINARY_DIR}/lib/cmake/Weft")
configure_file(cmake/WeftConfig.cmake.in "${package_folder}/WeftConfig.cmake" @ONLY)
configure_file(cmake/WeftTranslate.cmake "${package_folder}/WeftTranslate.cmake" COPYONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file("${package_folder}/WeftConfigVersion.cmake" COMPATIBILITY SameMinorVersion)

# A project that adds Weft as a subdirectory gets weft_translate() too.
include("${package_folder}/WeftConfig.cmake")

set(archives ${WEFT_RUNTIME_ARCHIVES})
if(TARGET weft_mpi)
  list(APPEND archives libweft_mpi.a)
endif()
list(TRANSFORM archives PREPEND "${CMAKE_ARCHIVE_OUTPUT_DIRECTORY}/")
install(FILES ${archives} DESTINATION lib)
install(TARGETS weft weft-cc RUNTIME DESTINATION bin)
install(FILES "${PROJECT_BINARY_DIR}/bin/weft-c++" DESTINATION bin)
install(DIRECTORY runtime/include/weft DESTINATION include)
install(DIRECTORY "${package_folder}" DESTINATION lib/cmake)
