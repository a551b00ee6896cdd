cmake_minimum_required(VERSION 3.25)
project(tkc VERSION 0.1.0 LANGUAGES C)

option(TKC_WERROR "Make warnings errors" OFF)
option(TKC_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
set(TKC_LLVM AUTO CACHE STRING "Build the LLVM back end: ON, OFF, or AUTO for where LLVM is installed")

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

# Each folder of the library is one OBJECT library.
foreach(folder ir frontend passes codegen explain runtime)
    add_subdirectory(${folder})
    list(APPEND parts tkc_${folder})
endforeach()

# The command and the tests link the static library, because they use names that the shared one hides.
add_library(tkc_static STATIC)
add_library(tkc_shared SHARED)
foreach(library tkc_static tkc_shared)
    target_link_libraries(${library} PRIVATE ${parts} Jansson::Jansson Threads::Threads ${CMAKE_DL_LIBS} m)
    target_include_directories(${library} INTERFACE ${PROJECT_SOURCE_DIR}/include)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME tkc LINKER_LANGUAGE C)
endforeach()
set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_link_options(tkc_shared PRIVATE LINKER:--version-script=${exports},--exclude-libs=ALL,--no-undefined)
set_target_properties(tkc_shared PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})

if(TKC_LLVM_ARCHIVES)
    add_subdirectory(plugin)
    add_dependencies(tkc_static tkc_llvm)
    add_dependencies(tkc_shared tkc_llvm)
endif()

block()
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    add_subdirectory(tools)
    add_subdirectory(bench)
endblock()
add_subdirectory(examples)

enable_testing()
add_subdirectory(tests)
