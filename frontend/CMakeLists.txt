find_package(BISON 3.8 REQUIRED)
find_package(FLEX 2.6 REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR})
bison_target(parser syntax/parser.y ${generated}/parser.c DEFINES_FILE ${generated}/parser.h)
flex_target(scanner syntax/scanner.l ${generated}/scanner.c)
add_flex_bison_dependency(scanner parser)

# Flex always defines its own handler of fatal errors, which the scanner replaces.
set_source_files_properties(${generated}/scanner.c PROPERTIES
    COMPILE_OPTIONS "-Wno-unused-function;-Wno-unused-parameter")

# The library is embedded as bytes, and editing it configures the build again.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS library.tk)
file(READ library.tk library_bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," library_bytes ${library_bytes})
file(CONFIGURE OUTPUT ${generated}/library_text.c CONTENT [[
#include "frontend/program.h"
const unsigned char library_text[] = {@library_bytes@};
const size_t library_length = sizeof library_text;
]] @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(tkc_frontend OBJECT ${sources} ${BISON_parser_OUTPUTS} ${FLEX_scanner_OUTPUTS} ${generated}/library_text.c)
