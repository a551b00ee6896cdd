# A Check program that is a CUDA program too. It opens the driver, or else the stand-in, when it runs.

add_check_program(guest)
add_dependencies(guest_tests fake_cuda)
target_compile_definitions(guest_tests PRIVATE STAND_IN_PATH="$<TARGET_FILE:fake_cuda>")
target_link_options(guest_tests PRIVATE LINKER:--export-dynamic-symbol=__tsan_default_suppressions)
target_include_directories(guest_tests SYSTEM PRIVATE ${TKC_CUDA_INCLUDE_DIR})
