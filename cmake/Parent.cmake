# Settings of a parent project, or of a packager, that tkc cannot be built with. Each is undone for tkc's folders alone.

# Files share the names of static functions.
set(CMAKE_UNITY_BUILD OFF)

# Constants are folded, and kernels simulated, in the host's arithmetic, which must keep NaN and infinity.
add_compile_options(-fno-fast-math)

# The plug-in is opened by its name, and tkc.pc names the library.
foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER ${configuration} configuration)
    set(CMAKE_${configuration}_POSTFIX "")
endforeach()
