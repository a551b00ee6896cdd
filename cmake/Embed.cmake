# tkc_embed_file(TARGET FILE NAME HEADER) gives the target `const unsigned char NAME[]`, which is the file and then a
# NUL. HEADER declares it. Editing the file configures the build again.

function(tkc_embed_file target file name header)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
    file(CONFIGURE OUTPUT ${source} CONTENT "#include \"@header@\"\nconst unsigned char @name@[] = {@bytes@0};\n" @ONLY)
    target_sources(${target} PRIVATE ${source})
endfunction()
