/* Where the driver is, and how it is told from a stub. */

#ifdef CUEW_ON_WINDOWS

#define HOW_TO_INSTALL_DRIVER "install the NVIDIA driver"

static const char *const driver_names[] = {"nvcuda.dll", NULL};

/* The system's own search would look beside the program, in the working directory and on PATH. */
static void add_driver_places(List *places) {
    Path path;
    system_directory(path);
    join(path, path, driver_names[0]);
    add(places, path);
}

#else

#define HOW_TO_INSTALL_DRIVER "install the NVIDIA driver (in Docker, pass --gpus all)"
#define MULTIARCH "/usr/lib/" PROCESSOR "-linux-gnu"

static const char *const driver_names[] = {"libcuda.so.1", "libcuda.so", NULL};

/* The system's loader stops at the first file of a name, be that a stub, so its directories follow
 * one by one, and then those of WSL, NixOS, containers and Jetson. A toolkit's `compat` and `stubs`
 * must never be among them. */
static void add_driver_places(List *places) {
    static const char *const system_dirs[] = {
        MULTIARCH,
        "/usr/lib64",
        "/usr/lib",
        "/usr/lib/wsl/lib",
        "/run/opengl-driver/lib",
        "/usr/local/nvidia/lib64",
        MULTIARCH "/tegra",
        MULTIARCH "/nvidia",
    };
    List dirs = {NULL, 0};
    add_listed_dirs(&dirs, "LD_LIBRARY_PATH");
    for (size_t i = 0; i < COUNT(system_dirs); i++) add(&dirs, system_dirs[i]);
    for (const char *const *name = driver_names; *name; name++) {
        add(places, *name);
        for (size_t i = 0; i < dirs.count; i++) add_matches(places, dirs.entries[i].path, *name);
    }
    free_list(&dirs);
}

#endif

static void add_drivers_in(List *files, const char *dir) {
    add_all_matches(files, dir, driver_names);
}

static const char *read_driver_version(void *library, int *version) {
    /* CUDA_ERROR_STUB_LIBRARY and the prototype, which are the same whatever the headers say. */
    enum { STUB_LIBRARY = 34 };
    typedef int CUDAAPI GetVersion(int *version);
    GetVersion *get_version;
    find_export(library, "cuDriverGetVersion", &get_version);
    *version = 0;
    int result = get_version ? get_version(version) : -1;
    if (result == STUB_LIBRARY) return "the toolkit's link-time stub, not a driver";
    return result == 0 ? NULL : "not a CUDA driver: it tells no version";
}

static const Product driver_product = {
    "CUDA driver",
    "CUEW_DRIVER_PATH",
    HOW_TO_INSTALL_DRIVER,
    4000, /* CUDA 4.0 */
    driver_names,
    add_drivers_in,
    add_driver_places,
    read_driver_version,
};

static Loaded driver;

static bool load_driver(Report *failures) {
    if (driver.library) return true;
    if (!search(&driver_product, &driver, failures)) return false;
    bind_driver(driver.library);
    return true;
}
