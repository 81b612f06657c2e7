add_subdirectory(runtime)
