# A user's project. It fetches tkc from REPOSITORY if that is set, and otherwise finds an installed one.
cmake_minimum_required(VERSION 3.25)
project(user VERSION 1 LANGUAGES C CXX)
enable_testing()

# Gives every variable and cache entry that was there before tkc, with its value.
function(describe_settings result)
    foreach(name IN LISTS names_before)
        string(APPEND settings "${name}=${${name}}, $CACHE{${name}}\n")
    endforeach()
    foreach(property COMPILE_OPTIONS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES LINK_OPTIONS)
        get_directory_property(value ${property})
        string(APPEND settings "${property}=${value}\n")
    endforeach()
    set(${result} "${settings}" PARENT_SCOPE)
endfunction()

if(REPOSITORY)
    include(FetchContent)
    FetchContent_Declare(tkc GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)

    # None of these may upset tkc.
    set(parts "the user's own")
    set(CMAKE_UNITY_BUILD ON)
    set(CMAKE_BUILD_TYPE Plain)
    set(CMAKE_PLAIN_POSTFIX -plain)
    add_compile_options(-ffast-math)
    file(WRITE ${CMAKE_BINARY_DIR}/own/runtime/graph.h "#error This is the user's header")
    include_directories(${CMAKE_BINARY_DIR}/own)

    get_cmake_property(names_before VARIABLES)
    describe_settings(before)
    FetchContent_MakeAvailable(tkc)
    describe_settings(after)
    file(WRITE ${CMAKE_BINARY_DIR}/before "${before}")
    file(WRITE ${CMAKE_BINARY_DIR}/after "${after}")
else()
    find_package(tkc 99 QUIET)
    if(tkc_FOUND)
        message(FATAL_ERROR "tkc passed for a later version")
    endif()
    find_package(tkc 0.1 REQUIRED)
endif()

configure_file(main.c main.cpp COPYONLY)
add_compile_options(-Wall -Wextra -pedantic -Werror)
foreach(library tkc static)
    add_executable(c_${library} main.c)
    add_executable(cpp_${library} ${CMAKE_BINARY_DIR}/main.cpp)
    target_link_libraries(c_${library} PRIVATE tkc::${library})
    target_link_libraries(cpp_${library} PRIVATE tkc::${library})
endforeach()

# The archive can go into the user's own shared library.
add_library(engine SHARED main.c)
target_link_libraries(engine PRIVATE tkc::static)
target_link_options(engine PRIVATE LINKER:--no-undefined)

add_custom_command(OUTPUT twice.c twice.h DEPENDS twice.tk VERBATIM
    COMMAND tkc::command ${CMAKE_CURRENT_SOURCE_DIR}/twice.tk --arch sm_80 -o twice.c)
add_custom_target(launcher ALL DEPENDS twice.c)
