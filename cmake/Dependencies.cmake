# What the library and the command need. The tests look for their own tools, and are left out without them.

function(require found name)
    if(NOT ${found})
        message(FATAL_ERROR "tkc needs ${name}. Run scripts/setup to install it.")
    endif()
endfunction()

find_package(Threads REQUIRED)

find_package(FLEX 2.6)
require(FLEX_FOUND "flex 2.6 or later")
find_package(BISON 3.8)
require(BISON_FOUND "bison 3.8 or later")

# Jansson is linked statically, so that libtkc loads with libc alone. Distributions compile the archive for programs
# rather than for libraries. Its writer still fits in libtkc, where its names are hidden; its reader does not, because
# that refers to stdin. Only the command reads JSON.
find_path(JANSSON_INCLUDE_DIR jansson.h)
find_library(JANSSON_LIBRARY libjansson.a)
require(JANSSON_INCLUDE_DIR "Jansson's header")
require(JANSSON_LIBRARY "Jansson's static library")
add_library(Jansson::Jansson STATIC IMPORTED)
set_target_properties(Jansson::Jansson PROPERTIES
    IMPORTED_LOCATION ${JANSSON_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${JANSSON_INCLUDE_DIR})

find_path(XXHASH_INCLUDE_DIR xxhash.h)
require(XXHASH_INCLUDE_DIR "xxHash's header")

include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Llvm.cmake)
