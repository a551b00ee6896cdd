add_executable(example_gpt2 checkpoint.c errors.c main.c model.c options.c)
tkc_embed_file(example_gpt2 gpt2.tk gpt2_source examples/gpt2/model.h)
target_link_libraries(example_gpt2 PRIVATE tkc_shared tkc::jansson)

# scripts/pack puts the program in bin/, and the library in lib/.
set_target_properties(example_gpt2 PROPERTIES OUTPUT_NAME gpt2 BUILD_RPATH $ORIGIN/../lib)
