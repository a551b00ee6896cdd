file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(tkc ${sources})
target_compile_definitions(tkc PRIVATE _XOPEN_SOURCE=700) # For realpath.
target_link_libraries(tkc PRIVATE tkc_static Jansson::Jansson m)

# The command links only against the whole library.
foreach(part frontend passes codegen explain)
    if(NOT TARGET tkc_${part})
        set_target_properties(tkc PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
endforeach()
