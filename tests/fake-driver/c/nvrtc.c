/* An NVRTC of version MAJOR.MINOR that has no other function. */

#ifdef _WIN32
__declspec(dllexport)
#endif
int nvrtcVersion(int *major, int *minor) {
    *major = MAJOR;
    *minor = MINOR;
    return 0;
}
