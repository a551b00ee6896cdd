file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(tkc_codegen OBJECT ${sources})
