/* Tries libraries in turn until one is acceptable. The driver and NVRTC share all of this. */

typedef struct {
    char text[2048];
} Report;

/* What sets one of NVIDIA's libraries apart. */
typedef struct {
    const char *name;
    /* The variable through which users choose a file. */
    const char *variable;
    const char *how_to_install;
    int minimum;
    /* The names that it goes by once loaded, ending in NULL. */
    const char *const *resident_names;
    /* Its files in a directory, best first. */
    void (*add_files_in)(List *files, const char *dir);
    /* Where to look when nobody has chosen a path. A bare name is for the system's loader. */
    void (*add_usual_places)(List *places);
    /* Returns NULL, or why the library is not this product. */
    const char *(*read_version)(void *library, int *version);
} Product;

/* A library that has told its version. */
typedef struct {
    void *library;
    int version;
    Path path;
} Loaded;

typedef struct {
    const char *name;
    void *function_pointer;
} Export;

static void bind_exports(void *library, const Export *exports, size_t count) {
    for (size_t i = 0; i < count; i++)
        find_export(library, exports[i].name, exports[i].function_pointer);
}

/* Adds as much of a line as fits. */
static void say(Report *report, const char *format, ...) {
    size_t length = strlen(report->text);
    va_list arguments;
    if (length > 0 && length + 1 < sizeof report->text) report->text[length++] = '\n';
    va_start(arguments, format);
    vsnprintf(report->text + length, sizeof report->text - length, format, arguments);
    va_end(arguments);
}

/* Several places often lead to one file, and the cure must find room after them all. */
static void reject(Report *report, const char *path, const char *reason, const char *detail) {
    enum { ROOM_FOR_THE_CURE = 384 };
    Report line = {""};
    say(&line, "  %.700s: %s%.700s", path, reason, detail);
    size_t length = strlen(report->text) + strlen(line.text);
    if (!strstr(report->text, line.text) && length + ROOM_FOR_THE_CURE < sizeof report->text)
        say(report, "%s", line.text);
}

/* Keeps `library` in `loaded`, or closes it: an open stub would answer to the driver's name. */
static bool admit(const Product *product, void *library, Loaded *loaded, Report *report) {
    char versions[96] = "";
    const char *reason = product->read_version(library, &loaded->version);
    library_path(loaded->path, library);
    if (!reason && loaded->version < product->minimum) {
        reason = "too old: ";
        snprintf(versions, sizeof versions, "it supports CUDA %d.%d, and %d.%d is required",
                 major_of(loaded->version), minor_of(loaded->version), major_of(product->minimum),
                 minor_of(product->minimum));
    }
    if (reason) {
        reject(report, loaded->path, reason, versions);
        close_library(library);
        return false;
    }
    loaded->library = library;
    return true;
}

/* What other code in the process has loaded, such as PyTorch or another copy of cuew. */
static bool take_resident(const Product *product, Loaded *loaded, Report *report) {
    for (const char *const *name = product->resident_names; *name; name++) {
        void *library = open_resident(*name);
        if (library && admit(product, library, loaded, report)) return true;
    }
    return false;
}

static bool is_among(const List *files, void *library) {
    bool found = false;
    for (size_t i = 0; i < files->count && !found; i++) {
        /* Even asking opens the file, which would hang on a FIFO. */
        const char *path = files->entries[i].path;
        void *other = kind_of(path) == KIND_FILE ? open_resident(path) : NULL;
        found = other == library;
        if (other) close_library(other);
    }
    return found;
}

static bool take_first(const Product *product, const List *places, Loaded *loaded, Report *report) {
    for (size_t i = 0; i < places->count; i++) {
        const char *place = places->entries[i].path;
        Path why = "";
        bool may_exist = !is_absolute(place) || kind_of(place) == KIND_FILE;
        void *library = may_exist ? open_library(place, why) : NULL;
        if (library) {
            if (admit(product, library, loaded, report)) return true;
        } else if (why[0]) {
            reject(report, place, "would not load: ", why);
        } else if (i == 0) {
            /* The first speaks for the many usual places that hold nothing. */
            reject(report, place, "not found", "");
        }
    }
    return false;
}

/* A chosen path is the file or its directory, and the only place to look. */
static bool take_chosen(const Product *product, const char *path, Loaded *loaded, Report *report) {
    List files = {NULL, 0};
    if (kind_of(path) == KIND_DIRECTORY) product->add_files_in(&files, path);
    if (files.count == 0) add(&files, path);
    if (!take_resident(product, loaded, report)) {
        take_first(product, &files, loaded, report);
    } else if (!is_among(&files, loaded->library)) {
        reject(report, path, "the process already uses ", loaded->path);
        close_library(loaded->library);
        loaded->library = NULL;
    }
    free_list(&files);
    if (!loaded->library) say(report, "correct %s, or unset it", product->variable);
    return loaded->library != NULL;
}

static bool take_usual(const Product *product, Loaded *loaded, Report *report) {
    if (take_resident(product, loaded, report)) return true;
    List places = {NULL, 0};
    product->add_usual_places(&places);
    bool found = take_first(product, &places, loaded, report);
    free_list(&places);
    if (!found) say(report, "%s, or set %s", product->how_to_install, product->variable);
    return found;
}

/* Fills `loaded`, whose library is then never closed, or tells `failures` why not. */
static bool search(const Product *product, Loaded *loaded, Report *failures) {
    Report report = {""};
    Path chosen;
    say(&report, "no usable %s", product->name);
    bool is_chosen = path_variable(chosen, product->variable);
    /* The system would search for a bare file name. */
    if (is_chosen) make_absolute(chosen, chosen);
    bool found = is_chosen ? take_chosen(product, chosen, loaded, &report)
                           : take_usual(product, loaded, &report);
    if (!found) say(failures, "%s", report.text);
    return found;
}
