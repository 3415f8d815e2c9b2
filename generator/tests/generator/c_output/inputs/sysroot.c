/* Puts the working directory in place of /usr, /opt and /run, so that tests can plant files in
 * system directories and do not find the machine's own. Linked with --wrap for each function. */

#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void *__real_dlopen(const char *path, int flags);
int __real_stat(const char *path, struct stat *status);
char *__real_realpath(const char *path, char *out);
DIR *__real_opendir(const char *path);

static int starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static int is_inside(const char *path) {
    char root[4096];
    return getcwd(root, sizeof root) && starts_with(path, root);
}

static const char *redirect(const char *path) {
    static _Thread_local char moved[8192];
    int is_system =
        starts_with(path, "/usr") || starts_with(path, "/opt") || starts_with(path, "/run");
    if (!is_system || is_inside(path) || !getcwd(moved, 4096)) return path;
    return strcat(moved, path);
}

int __wrap_stat(const char *path, struct stat *status) {
    return __real_stat(redirect(path), status);
}
char *__wrap_realpath(const char *path, char *out) { return __real_realpath(redirect(path), out); }
DIR *__wrap_opendir(const char *path) { return __real_opendir(redirect(path)); }

void *__wrap_dlopen(const char *path, int flags) {
    char origin[4096];
    void *library = __real_dlopen(redirect(path), flags);
    if (!library || strchr(path, '/') || flags & RTLD_NOLOAD) return library;
    if (dlinfo(library, RTLD_DI_ORIGIN, origin) == 0 && is_inside(origin)) return library;
    /* The system's loader found the machine's own library. */
    dlclose(library);
    return NULL;
}
