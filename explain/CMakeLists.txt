file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(tkc_explain OBJECT ${sources})
target_link_libraries(tkc_explain PRIVATE tkc::jansson)
