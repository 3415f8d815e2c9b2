/* Turns environment variables and patterns into paths. */

/* Drops what `set NAME="..."` and a settings file with CRLF leave around a value. */
static void copy_trimmed(Path out, const char *text, size_t length) {
    static const char *const layers[] = {" \t\r\n", "\""};
    for (size_t i = 0; i < COUNT(layers); i++) {
        while (length > 0 && strchr(layers[i], text[0])) text++, length--;
        while (length > 0 && strchr(layers[i], text[length - 1])) length--;
    }
    /* A choice that is too long must fail, and not pass for none. */
    copy_part(out, text, length < sizeof(Path) ? length : sizeof(Path) - 1);
}

/* `out` may be `path`. */
static void parent_of(Path out, const char *path) {
    size_t length = (size_t)(file_name(path) - path);
    copy_part(out, path, length > 1 ? length - 1 : length);
}

OPTIONAL_PART bool exists_beside(const char *path, const char *name) {
    Path dir, other;
    parent_of(dir, path);
    join(other, dir, name);
    return kind_of(other) != KIND_ABSENT;
}

/* An empty variable counts as unset. */
static bool path_variable(Path out, const char *name) {
    char *value = read_variable(name);
    copy_trimmed(out, value ? value : "", value ? strlen(value) : 0);
    free(value);
    return out[0] != '\0';
}

/* The directories that a variable lists, without those that depend on the working directory. */
static void add_listed_dirs(List *dirs, const char *name) {
    char *value = read_variable(name);
    for (const char *rest = value; rest && *rest; rest += strspn(rest, LIST_SEPARATOR)) {
        Path dir;
        size_t length = strcspn(rest, LIST_SEPARATOR);
        copy_trimmed(dir, rest, length);
        if (is_absolute(dir)) add(dirs, dir);
        rest += length;
    }
    free(value);
}

/* `pattern` holds one wildcard: a star for any text, or a `#` for text that starts with a digit. */
static bool matches(const char *name, const char *pattern) {
    size_t head = strcspn(pattern, "*#"), tail = strlen(pattern + head + 1), length = strlen(name);
    return name[0] != '.' && length >= head + tail && strncmp(name, pattern, head) == 0 &&
           (pattern[head] == '*' || (name[head] >= '0' && name[head] <= '9')) &&
           strcmp(name + length - tail, pattern + head + 1) == 0;
}

/* Adds what exists at `pattern` under `dir`. Each step of it, up to a slash, may hold a wildcard. */
static void add_matches(List *found, const char *dir, const char *pattern) {
    if (!*pattern) {
        if (kind_of(dir) != KIND_ABSENT) add(found, dir);
        return;
    }
    char step[64] = "";
    size_t length = strcspn(pattern, "/");
    memcpy(step, pattern, length < sizeof step ? length : 0);
    bool has_wildcard = strpbrk(step, "*#") != NULL;
    List names = {NULL, 0};
    if (has_wildcard)
        add_names_in(&names, dir);
    else
        add(&names, step);
    for (size_t i = 0; i < names.count; i++) {
        Path path;
        join(path, dir, names.entries[i].path);
        if (!has_wildcard || matches(names.entries[i].path, step))
            add_matches(found, path, pattern + length + (pattern[length] == '/'));
    }
    free_list(&names);
}

/* `patterns` ends in NULL. */
static void add_all_matches(List *found, const char *dir, const char *const *patterns) {
    for (; *patterns; patterns++) add_matches(found, dir, *patterns);
}

/* Where the system's loader looks, and where else a driver may be. */
static void add_system_dirs(List *dirs) {
#ifdef ${EW}_ON_WINDOWS
    Path path;
    system_directory(path);
    add(dirs, path);
#else
    add_listed_dirs(dirs, "LD_LIBRARY_PATH");
    for (const char *const *dir = driver_dirs; *dir; dir++) add(dirs, *dir);
#endif
}

/* Callers on Windows ship libraries there. */
OPTIONAL_PART void add_program_dir(List *dirs) {
#ifdef ${EW}_ON_WINDOWS
    Path path;
    library_path(path, NULL);
    parent_of(path, path);
    if (is_absolute(path)) add(dirs, path);
#else
    (void)dirs;
#endif
}

static void add_places(List *found, const Place *places, size_t count) {
    for (size_t i = 0; i < count; i++) {
        List bases = {NULL, 0};
        Path root = "/";
#ifdef ${EW}_ON_WINDOWS
        if (!path_variable(root, "ProgramFiles")) copy(root, "C:\\Program Files");
#endif
        if (strcmp(places[i].base, SYSTEM_BASE) == 0)
            add(&bases, root);
        else
            add_listed_dirs(&bases, places[i].base);
        for (size_t j = 0; j < bases.count; j++)
            add_matches(found, bases.entries[j].path, places[i].pattern);
        free_list(&bases);
    }
}

/* Empties `found` onto the end of `roots`, newest first by the number in their names. */
static void add_newest_first(List *roots, List *found) {
    List ranked = {NULL, 0};
    Path path;
    for (size_t i = 0; i < found->count; i++) {
        resolve_links(path, found->entries[i].path);
        const char *name = file_name(path);
        add_ranked(&ranked, path, version_after(name + strcspn(name, "0123456789"), ""));
    }
    for (size_t i = 0; i < ranked.count; i++) add(roots, ranked.entries[i].path);
    free_list(found);
    free_list(&ranked);
}

/* Adds what matches `package` among the packages of the Python at `prefix`. */
static void add_packages(List *roots, const char *prefix, const char *package) {
    List sites = {NULL, 0};
    add_all_matches(&sites, prefix, site_dirs);
    for (size_t i = 0; i < sites.count; i++) add_matches(roots, sites.entries[i].path, package);
    free_list(&sites);
}

/* The same for the active virtualenv and conda prefix. That prefix itself may come between them. */
static void add_active_packages(List *roots, const char *package, bool with_conda) {
    Path prefix;
    if (path_variable(prefix, "VIRTUAL_ENV")) add_packages(roots, prefix, package);
    if (!path_variable(prefix, "CONDA_PREFIX")) return;
    if (with_conda) add_matches(roots, prefix, CONDA_ROOT);
    add_packages(roots, prefix, package);
}

/* The same for the Pythons that nobody has activated. */
static void add_inactive_packages(List *roots, const char *package) {
    List on_path = {NULL, 0}, sites = {NULL, 0}, prefixes = {NULL, 0};
    add_listed_dirs(&on_path, "PATH");
    add_places(&sites, other_site_dirs, COUNT(other_site_dirs));
    add_places(&prefixes, python_prefixes, COUNT(python_prefixes));
    for (size_t i = 0; i < on_path.count; i++) {
        char *dir = on_path.entries[i].path;
        if (strcmp(file_name(dir), "bin") == 0 || strcmp(file_name(dir), "Scripts") == 0)
            parent_of(dir, dir);
        add_packages(roots, dir, package);
    }
    for (size_t i = 0; i < sites.count; i++) add_matches(roots, sites.entries[i].path, package);
    for (size_t i = 0; i < prefixes.count; i++)
        add_packages(roots, prefixes.entries[i].path, package);
    free_list(&on_path);
    free_list(&sites);
    free_list(&prefixes);
}

/* Adds `root` itself, and its directories of libraries. */
OPTIONAL_PART void add_library_dirs(List *dirs, const char *root) {
    Path path;
    make_absolute(path, root);
    add_matches(dirs, path, "");
    add_all_matches(dirs, path, library_dirs);
}
