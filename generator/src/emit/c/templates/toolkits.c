/* Every place where CUDA may be installed, in order of precedence. */

#define NVCC "nvcc" PROGRAM_SUFFIX

static const char *const toolkit_variables[] = {
    "NVCC", "CUDA_BIN_PATH", "CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDA_TOOLKIT_ROOT_DIR",
};

/* From CUDA 13 on, NVIDIA's wheels share `cu13`. Before, each has a directory such as `cuda_nvrtc`.
 */
#ifdef CUEW_ON_WINDOWS
#define WHEELS "Lib/site-packages/nvidia/cu*"
#else
#define WHEELS "lib*/python*/site-packages/nvidia/cu*"
#endif

/* nvcc finds its headers from its own path, so a link to it is followed. A link to a wrapper such
 * as ccache is not, since that goes by the name that it is called by. */
static bool take_program(Path out, const char *path) {
    Path real;
    if (!is_program(path)) return false;
    resolve_links(real, path);
    make_absolute(out, strncmp(file_name(real), "nvcc", 4) == 0 ? real : path);
    return true;
}

static bool program_in(Path out, const char *dir, const char *name) {
    Path path;
    join(path, dir, name);
    return take_program(out, path);
}

static bool program_on_path(Path out, const char *name) {
    List dirs = {NULL, 0};
    bool found = false;
    add_listed_dirs(&dirs, "PATH");
    for (size_t i = 0; i < dirs.count && !found; i++)
        found = program_in(out, dirs.entries[i].path, name);
    free_list(&dirs);
    return found;
}

/* People give the compiler, its directory or the toolkit's root, whatever the variable is called.
 * Only NVCC may be a bare name, or a wrapper that is called otherwise. */
static bool compiler_named(Path out, const char *variable, const char *value) {
    bool is_nvcc = strcmp(variable, "NVCC") == 0;
    if (is_nvcc && file_name(value) == value)
        return program_on_path(out, strcmp(value, "nvcc") == 0 ? NVCC : value);
    if (kind_of(value) == KIND_DIRECTORY)
        return program_in(out, value, NVCC) || program_in(out, value, "bin/" NVCC);
    return (is_nvcc || strncmp(file_name(value), "nvcc", 4) == 0) && take_program(out, value);
}

static void add_python_roots(List *roots) {
    Path prefix;
    if (path_variable(prefix, "VIRTUAL_ENV")) add_matches(roots, prefix, WHEELS);
    if (!path_variable(prefix, "CONDA_PREFIX")) return;
#ifdef CUEW_ON_WINDOWS
    add_matches(roots, prefix, "Library");
#else
    add(roots, prefix);
#endif
    add_matches(roots, prefix, WHEELS);
}

/* Newest first, by the number in the directory's name. */
static void add_standard_roots(List *roots) {
    List found = {NULL, 0}, ranked = {NULL, 0};
    Path path;
#ifdef CUEW_ON_WINDOWS
    if (!path_variable(path, "ProgramFiles")) copy(path, "C:\\Program Files");
    add_matches(&found, path, "NVIDIA GPU Computing Toolkit/CUDA/v*");
#else
    static const char *const patterns[] = {
        "usr/local/cuda*",
        "opt/cuda*",
        "opt/nvidia/hpc_sdk/Linux_" PROCESSOR "/*/cuda/*",
        "usr",
        NULL,
    };
    add_all_matches(&found, "/", patterns);
#endif
    for (size_t i = 0; i < found.count; i++) {
        resolve_links(path, found.entries[i].path);
        const char *name = file_name(path);
        add_ranked(&ranked, path, version_after(name + strcspn(name, "0123456789"), ""));
    }
    for (size_t i = 0; i < ranked.count; i++) add(roots, ranked.entries[i].path);
    free_list(&found);
    free_list(&ranked);
}
