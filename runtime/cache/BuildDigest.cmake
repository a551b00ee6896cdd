# cmake -DSOURCES=LIST -DOUTPUT=FILE.c -P BuildDigest.cmake
#
# Defines build_digest, a hash of these files, so that no build loads the kernels that another left on disk.

set(hashes "")
foreach(source IN LISTS SOURCES)
    file(SHA256 ${source} hash)
    string(APPEND hashes ${hash})
endforeach()
string(SHA256 digest ${hashes})
file(WRITE ${OUTPUT} "#include \"runtime/cache/digest.h\"\n\nconst char build_digest[] = \"${digest}\";\n")
