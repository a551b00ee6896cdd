#include "runtime/support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Writing past the process's limit on a file's size would raise SIGXFSZ, which ends it. A short write sets no errno. */
bool append_bytes(int file, const void *bytes, size_t length) {
    struct stat status;
    struct rlimit most;
    if (fstat(file, &status) || getrlimit(RLIMIT_FSIZE, &most)) return false;
    bool fits = (rlim_t)status.st_size + length <= most.rlim_cur;
    errno = fits ? ENOSPC : EFBIG;
    return fits && write(file, bytes, length) == (ssize_t)length;
}

int off_standard_streams(int file) {
    if (file < 0 || file > STDERR_FILENO) return file;
    int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(file);
    return moved;
}
