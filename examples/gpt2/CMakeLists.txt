# The graphs are embedded as bytes, and editing them configures the build again.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS gpt2.tk)
file(READ gpt2.tk bytes HEX)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes ${bytes})
file(CONFIGURE OUTPUT source.c CONTENT "const char gpt2_source[] = {@bytes@ 0};\n" @ONLY)

add_executable(example_gpt2 checkpoint.c errors.c main.c model.c options.c ${CMAKE_CURRENT_BINARY_DIR}/source.c)
target_link_libraries(example_gpt2 PRIVATE tkc_shared tkc::jansson)

# scripts/pack puts the program in bin/, and the library in lib/.
set_target_properties(example_gpt2 PROPERTIES OUTPUT_NAME gpt2 BUILD_RPATH $ORIGIN/../lib)
