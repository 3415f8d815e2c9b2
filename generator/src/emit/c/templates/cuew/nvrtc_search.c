/* Where NVRTC is, and which of the machine's copies comes first. */

#ifdef CUEW_ON_WINDOWS

#define NVRTC_FILES "nvrtc64_*_0.dll"
#define BUILTINS_FILES "nvrtc-builtins64_*.dll"

/* In nvrtc-builtins64_129.dll, 12.9. */
static int version_of_file(const char *path) {
    const char *digits = strchr(file_name(path), '_');
    unsigned major, minor;
    if (!digits || sscanf(digits, "_%2u%2u", &major, &minor) != 2) return 0;
    return make_version((int)major, (int)minor);
}

#else

#define NVRTC_FILES "libnvrtc.so.*"
#define BUILTINS_FILES "libnvrtc-builtins.so.*"

static int version_of_file(const char *path) { return version_after(file_name(path), ".so."); }

#endif

/* The builtins libraries beside the NVRTC at `path`, ranked by version. */
static List builtins_beside(const char *path) {
    List files = {NULL, 0}, ranked = {NULL, 0};
    Path dir;
    parent_of(dir, path);
    add_matches(&files, dir, BUILTINS_FILES);
    for (size_t i = 0; i < files.count; i++)
        add_ranked(&ranked, files.entries[i].path, version_of_file(files.entries[i].path));
    free_list(&files);
    return ranked;
}

/* The library's name keeps the first release of its series; that of its builtins is exact. */
static int version_of_copy(const char *path) {
    int version = version_of_file(path);
    List builtins = builtins_beside(path);
    for (size_t i = 0; i < builtins.count; i++) {
        int exact = builtins.entries[i].rank;
        if (major_of(exact) == major_of(version) && exact > version) version = exact;
    }
    free_list(&builtins);
    return version;
}

/* Adds the copies in a directory or a toolkit, newest first. */
static void add_copies(List *copies, const char *root) {
    List dirs = {NULL, 0}, files = {NULL, 0}, ranked = {NULL, 0};
    add_library_dirs(&dirs, root);
    for (size_t i = 0; i < dirs.count && files.count == 0; i++)
        add_matches(&files, dirs.entries[i].path, NVRTC_FILES);
    for (size_t i = 0; i < files.count; i++)
        add_ranked(&ranked, files.entries[i].path, version_of_copy(files.entries[i].path));
    for (size_t i = 0; i < ranked.count; i++) add(copies, ranked.entries[i].path);
    free_list(&dirs);
    free_list(&files);
    free_list(&ranked);
}

/* The highest major version whose code the machine runs. That is asked only if it can matter. */
static int newest_usable_major(const List *copies) {
    for (size_t i = 1; i < copies->count; i++)
        if (major_of(version_of_file(copies->entries[i].path)) !=
            major_of(version_of_file(copies->entries[0].path)))
            return newest_supported_major();
    return NO_LIMIT;
}

/* Among the copies that suit the machine, the first `chosen` lead in their order, then the newest
 * of the first `active`, and then of the rest. All ranks are positive, so that these stay ahead of
 * plainly added places. */
static void add_best_first(List *places, const List *copies, size_t chosen, size_t active) {
    enum { IS_CHOSEN = 1 << 20, IS_ACTIVE = 1 << 21, SUITS_MACHINE = 1 << 22 };
    int usable = newest_usable_major(copies);
    for (size_t i = 0; i < copies->count; i++) {
        int version = version_of_copy(copies->entries[i].path);
        int rank = (major_of(version) <= usable ? SUITS_MACHINE : 0) + (i < active ? IS_ACTIVE : 0) +
                   (i < chosen ? IS_CHOSEN : version);
        add_ranked(places, copies->entries[i].path, rank);
    }
}

static void add_nvrtcs_in(List *files, const char *dir) {
    List copies = {NULL, 0};
    List roots = {NULL, 0};
    add(&roots, dir);
    add_matches(&roots, dir, CUDA_WHEELS);
    add_packages(&roots, dir, CUDA_WHEELS);
    for (size_t i = 0; i < roots.count; i++) add_copies(&copies, roots.entries[i].path);
    free_list(&roots);
    add_best_first(files, &copies, 0, 0);
    free_list(&copies);
}

static void add_root_of(List *roots, const char *compiler) {
    Path dir;
    parent_of(dir, compiler);
    if (strcmp(file_name(dir), "bin") == 0) parent_of(dir, dir);
    if (strcmp(file_name(dir), SDK_COMPILERS) == 0 && exists_beside(dir, SDK_TOOLKIT)) {
        Path sdk;
        parent_of(sdk, dir);
        join(dir, sdk, SDK_TOOLKIT);
    }
    add(roots, dir);
}

static void add_roots_on_path(List *roots) {
    List dirs = {NULL, 0};
    Path compiler;
    add_listed_dirs(&dirs, "PATH");
    for (size_t i = 0; i < dirs.count; i++)
        if (program_in(compiler, dirs.entries[i].path, NVCC)) add_root_of(roots, compiler);
    free_list(&dirs);
}

/* A variable that leads nowhere is passed over, so that a stale one does not stop a program. */
static void add_chosen_roots(List *roots) {
    Path value, compiler;
    for (size_t i = 0; i < COUNT(toolkit_variables); i++) {
        const ToolkitVariable *variable = &toolkit_variables[i];
        if (!toolkit_variable(value, variable)) continue;
        if (compiler_named(compiler, variable, value)) add_root_of(roots, compiler);
        if (!is_name_on_path(variable, value)) add(roots, value);
    }
}

static void add_nvrtc_places(List *places) {
    List roots = {NULL, 0}, copies = {NULL, 0};
    size_t next = 0;
    add_chosen_roots(&roots);
    for (; next < roots.count; next++) add_copies(&copies, roots.entries[next].path);
    size_t chosen = copies.count;

    add_python_roots(&roots);
    add_roots_on_path(&roots);
    add_standard_roots(&roots);
#ifdef CUEW_ON_LINUX
    add_listed_dirs(&roots, "LD_LIBRARY_PATH");
#endif
    add_program_dir(&roots);
    for (; next < roots.count; next++) add_copies(&copies, roots.entries[next].path);
    size_t active = copies.count;

    add_inactive_wheels(&roots);
    for (; next < roots.count; next++) add_copies(&copies, roots.entries[next].path);
    add_best_first(places, &copies, chosen, active);
#ifdef CUEW_ON_LINUX
    for (const char *const *name = nvrtc_names; *name; name++) add(places, *name);
#endif
    free_list(&roots);
    free_list(&copies);
}
