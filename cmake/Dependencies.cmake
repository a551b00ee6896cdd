# What the library and the command need. The tests look for their own tools, and are left out without them.

function(tkc_require found name)
    if(NOT ${found})
        message(FATAL_ERROR "tkc needs ${name}. Run scripts/setup to install it.")
    endif()
endfunction()

find_package(Threads REQUIRED)

find_package(FLEX 2.6)
tkc_require(FLEX_FOUND "flex 2.6 or later")
find_package(BISON 3.8)
tkc_require(BISON_FOUND "bison 3.8 or later")

# Jansson is linked statically, so that libtkc loads with libc alone. Distributions compile the archive for programs
# rather than for libraries. Its writer still fits in libtkc, where its names are hidden; its reader does not, because
# that refers to stdin. Only the command reads JSON.
find_path(TKC_JANSSON_INCLUDE_DIR jansson.h)
find_library(TKC_JANSSON_LIBRARY libjansson.a)
tkc_require(TKC_JANSSON_INCLUDE_DIR "Jansson's header")
tkc_require(TKC_JANSSON_LIBRARY "Jansson's static library")
add_library(tkc::jansson STATIC IMPORTED)
set_target_properties(tkc::jansson PROPERTIES
    IMPORTED_LOCATION ${TKC_JANSSON_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${TKC_JANSSON_INCLUDE_DIR})

find_path(TKC_XXHASH_INCLUDE_DIR xxhash.h)
tkc_require(TKC_XXHASH_INCLUDE_DIR "xxHash's header")

include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Llvm.cmake)
