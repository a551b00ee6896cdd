# The libraries that are made of `parts`, and the plug-in. They all lie in one folder, where each finds what it needs.

set(library_folder ${PROJECT_BINARY_DIR})
if(CMAKE_LIBRARY_OUTPUT_DIRECTORY)
    set(library_folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
endif()
set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
set(system_libraries pthread ${CMAKE_DL_LIBS} m)

# The command and the tests link tkc_static, because they use names that the other two hide.
add_library(tkc_static STATIC)
add_library(tkc_shared SHARED)
foreach(library tkc_static tkc_shared)
    target_link_libraries(${library} PRIVATE ${parts} tkc::jansson Threads::Threads ${CMAKE_DL_LIBS} m)
endforeach()
target_link_options(tkc_shared PRIVATE LINKER:--version-script=${exports},--exclude-libs=ALL,--no-undefined)
set_target_properties(tkc_static PROPERTIES OUTPUT_NAME tkc-internal)
set_target_properties(tkc_shared PROPERTIES OUTPUT_NAME tkc EXPORT_NAME tkc LIBRARY_OUTPUT_DIRECTORY ${library_folder}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})

# An archive has no version script. So libtkc.a is one object, with Jansson in it, whose other names are made local.
# That takes machine code, which link-time optimisation would put off.
set(objects "")
foreach(part IN LISTS parts)
    list(APPEND objects $<TARGET_OBJECTS:${part}>)
    target_compile_options(${part} PRIVATE -fno-lto)
    set_target_properties(${part} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
endforeach()
add_custom_command(OUTPUT tkc.o DEPENDS ${parts} ${objects} VERBATIM COMMAND_EXPAND_LISTS
    COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o tkc-whole.o ${objects} ${TKC_JANSSON_LIBRARY}
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden --wildcard --keep-global-symbol=tkc_* tkc-whole.o tkc.o)
add_library(tkc_archive STATIC ${PROJECT_BINARY_DIR}/tkc.o)
target_link_libraries(tkc_archive INTERFACE ${system_libraries})
set_target_properties(tkc_archive PROPERTIES OUTPUT_NAME tkc EXPORT_NAME static)

foreach(library tkc_static tkc_shared tkc_archive)
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    set_target_properties(${library} PROPERTIES LINKER_LANGUAGE C)
endforeach()
add_library(tkc::tkc ALIAS tkc_shared)
add_library(tkc::static ALIAS tkc_archive)

if(TKC_LLVM_ARCHIVES)
    add_subdirectory(plugin)
    foreach(library tkc_static tkc_shared tkc_archive)
        add_dependencies(${library} tkc_llvm)
    endforeach()
    # CMake puts a program's link folders on its run path until it is installed, and tkc looks for the plug-in there.
    target_link_directories(tkc_archive INTERFACE $<BUILD_INTERFACE:$<TARGET_FILE_DIR:tkc_llvm>>)
endif()

# No library names NVIDIA's Python packages, since it would then need the build folder. It finds them beside itself.
if(TKC_CUDA_IS_PACKAGES)
    set(folders ${library_folder})
    if(PROJECT_IS_TOP_LEVEL)
        list(APPEND folders ${PROJECT_BINARY_DIR}/tests)
    endif()
    foreach(folder IN LISTS folders)
        if(NOT EXISTS ${folder}/cuda)
            file(MAKE_DIRECTORY ${folder})
            file(CREATE_LINK ${TKC_CUDA_PACKAGES} ${folder}/cuda SYMBOLIC)
        endif()
    endforeach()
endif()
