# The benchmarks that are programs. They lie beside the command, and so find the same compilers.

file(GLOB sources CONFIGURE_DEPENDS latency/*.c)
add_executable(bench_latency ${sources} samples.c)
target_include_directories(bench_latency SYSTEM PRIVATE ${TKC_CUDA_INCLUDE_DIR})
target_link_libraries(bench_latency PRIVATE tkc_tools)

add_executable(bench_accuracy accuracy.c)
target_link_libraries(bench_accuracy PRIVATE tkc_tools)

add_executable(bench_parity parity.c samples.c)
target_link_libraries(bench_parity PRIVATE tkc_tools)

file(GLOB sources CONFIGURE_DEPENDS sweep/*.c)
add_executable(bench_sweep ${sources} samples.c)
target_link_libraries(bench_sweep PRIVATE tkc_tools)

add_executable(bench_memory memory.c samples.c)
target_include_directories(bench_memory SYSTEM PRIVATE ${TKC_CUDA_INCLUDE_DIR})
target_link_libraries(bench_memory PRIVATE tkc_tools)
