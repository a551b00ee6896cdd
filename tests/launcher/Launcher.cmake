# What the tests of launchers need.

add_executable(compare_launchers launcher/compare.c launcher/compiled.c)
target_include_directories(compare_launchers SYSTEM PRIVATE ${TKC_CUDA_INCLUDE_DIR})
target_link_libraries(compare_launchers PRIVATE tkc_tools)

# After `source %build/tests/fake_driver.sh`, $CC and $CXX find cuda.h, and -lcuda is the stand-in for the driver.
get_directory_property(link_options LINK_OPTIONS)
list(JOIN link_options " " link_options)
file(GENERATE OUTPUT fake_driver.sh CONTENT "\
export CC='${CMAKE_C_COMPILER} ${link_options}' CXX='c++ ${link_options}'
export CPATH='${TKC_CUDA_INCLUDE_DIR}:${PROJECT_SOURCE_DIR}'
export LIBRARY_PATH='$<TARGET_FILE_DIR:fake_cuda>' LD_LIBRARY_PATH='$<TARGET_FILE_DIR:fake_cuda>'
")
