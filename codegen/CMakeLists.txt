file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(tkc_codegen OBJECT ${sources})

tkc_embed_file(tkc_codegen launcher/header.h.in launcher_header_template codegen/launcher/template.h)
tkc_embed_file(tkc_codegen launcher/source.c.in launcher_source_template codegen/launcher/template.h)
tkc_embed_file(tkc_codegen launcher/rounding.c.in launcher_rounding_template codegen/launcher/template.h)
