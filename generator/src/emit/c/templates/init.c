/* cuewInit, and what it found. Pointers are written once and under the lock, which every thread
 * that calls cuewInit passes through, so each sees them filled. */

static THREAD_LOCAL Report last_failures;

int cuewInit(cuuint32_t flags) {
    last_failures.text[0] = '\0';
    lock();
    bool has_driver = !(flags & CUEW_INIT_CUDA) || load_driver(&last_failures);
    bool has_nvrtc = !(flags & CUEW_INIT_NVRTC) || load_nvrtc(&last_failures);
    unlock();
    return has_driver && has_nvrtc ? CUEW_SUCCESS : CUEW_ERROR_OPEN_FAILED;
}

const char *cuewInitError(void) { return last_failures.text; }

/* Once this has held, `loaded` never changes again. */
static bool is_loaded(const Loaded *loaded) {
    lock();
    bool has_library = loaded->library != NULL;
    unlock();
    return has_library;
}

const char *cuewDriverPath(void) { return is_loaded(&driver) ? driver.path : NULL; }
const char *cuewNvrtcPath(void) { return is_loaded(&nvrtc) ? nvrtc.path : NULL; }
int cuewNvrtcVersion(void) { return is_loaded(&nvrtc) ? short_version(nvrtc.version) : 0; }
