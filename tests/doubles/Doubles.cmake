# A Check program in which a stand-in replaces the CUDA driver, and any allocation can be made to fail.

add_library(fake_cuda SHARED fake_cuda/fake.c)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY fake_cuda)
target_include_directories(fake_cuda SYSTEM PRIVATE ${TKC_CUDA_INCLUDE_DIR})

# Once the stand-in is loaded, dlopen finds it by its name. An RPATH, unlike a RUNPATH, outranks LD_LIBRARY_PATH.
add_check_program(doubles)
target_include_directories(doubles_tests SYSTEM PRIVATE ${TKC_CUDA_INCLUDE_DIR})
target_link_libraries(doubles_tests PRIVATE fake_cuda)
target_link_options(doubles_tests PRIVATE
    LINKER:--disable-new-dtags,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign,--wrap=pthread_create)
