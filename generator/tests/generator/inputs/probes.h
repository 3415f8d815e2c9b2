/* The C side of the layout test: prints the same lines as probes.rs. */

#define TYPE(label, T) printf("%s: size %zu, alignment %zu\n", label, sizeof(T), _Alignof(T))
#define FIELD(label, T, member) \
    printf("%s: offset %zu, size %zu\n", label, offsetof(T, member), sizeof(((T *)0)->member))
#define VALUE(name) printf("%s: %lld\n", #name, (long long)(name))
