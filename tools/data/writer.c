/* Writes files by renaming. */
#include "tools/data/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static Outcome cannot_write(const Writer *writer, int cause) {
    return FAIL("cannot write %s: %s", writer->path, strerror(cause));
}

static mode_t new_file_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* The temporary file lies beside the target, because renaming cannot leave a file system. */
static Outcome open_temporary(Writer *writer, mode_t mode) {
    const char *slash = strrchr(writer->target, '/');
    char *temporary = format_string("%.*s.tkc-XXXXXX", slash ? (int)(slash + 1 - writer->target) : 0, writer->target);
    int descriptor = mkstemp(temporary);
    if (descriptor < 0) {
        Outcome outcome = cannot_write(writer, errno);
        free(temporary);
        return outcome;
    }
    writer->temporary = temporary;
    fchmod(descriptor, mode); /* A file system without permissions refuses, and no harm is done. */
    writer->file = fdopen(descriptor, "wb");
    if (writer->file) return DONE;
    close(descriptor);
    return cannot_write(writer, ENOMEM);
}

/* A file that exists keeps its permissions, and a symbolic link to it stays a link. */
Outcome writer_open(Writer *writer, const char *path) {
    *writer = (Writer){.path = format_string("%s", path)};
    struct stat status;
    if (stat(path, &status) != 0) {
        writer->target = format_string("%s", path);
        return open_temporary(writer, new_file_mode());
    }
    if (!S_ISREG(status.st_mode)) {
        writer->file = fopen(path, "wb");
        return writer->file ? DONE : cannot_write(writer, errno);
    }
    if (access(path, W_OK) != 0) return cannot_write(writer, errno);
    writer->target = realpath(path, NULL);
    return writer->target ? open_temporary(writer, status.st_mode & 0777) : cannot_write(writer, errno);
}

void writer_put(Writer *writer, const void *bytes, size_t count) {
    if (!writer->cause && fwrite(bytes, 1, count, writer->file) != count) writer->cause = errno;
}

Outcome writer_finish(Writer *writer) {
    if (fclose(writer->file) != 0 && !writer->cause) writer->cause = errno;
    writer->file = NULL;
    return writer->cause ? cannot_write(writer, writer->cause) : DONE;
}

Outcome writer_commit(Writer *writer) {
    if (writer->temporary && rename(writer->temporary, writer->target) != 0) return cannot_write(writer, errno);
    free(writer->temporary);
    writer->temporary = NULL;
    return DONE;
}

void writer_close(Writer *writer) {
    if (writer->file) fclose(writer->file);
    if (writer->temporary) unlink(writer->temporary);
    free(writer->path);
    free(writer->target);
    free(writer->temporary);
    *writer = (Writer){0};
}

static Outcome make_one_folder(const char *path) {
    struct stat status;
    if (mkdir(path, 0777) == 0) return DONE;
    int cause = errno;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) return DONE;
    return FAIL("cannot make the folder %s: %s", path, strerror(cause));
}

Outcome make_folder(const char *path) {
    char *prefix = format_string("%s/", path);
    Outcome outcome = DONE;
    for (char *slash = strchr(prefix + 1, '/'); slash && outcome == DONE; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        outcome = make_one_folder(prefix);
        *slash = '/';
    }
    free(prefix);
    return outcome;
}
