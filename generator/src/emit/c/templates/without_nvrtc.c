/* Stands in for NVRTC's loader. */

static Loaded nvrtc;

static bool load_nvrtc(Report *failures) {
    say(failures, "this cuew.c has no NVRTC\ngenerate it again from a directory that has nvrtc.h");
    return false;
}
