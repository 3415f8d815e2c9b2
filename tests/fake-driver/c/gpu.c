/* A driver of VERSION with two GPUs, whose memory, streams and handles are real enough to misuse.
 *
 * Work runs as late as the rules allow: only when something waits for it. Nothing is ever reused, so
 * each use after free, second free or wrong context is seen, and kept for fake_complaint. Every
 * module has one kernel, add(unsigned *x, unsigned n, unsigned amount), and a global, table[3]. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
/* Declared here because windows.h has a CONTEXT of its own. */
__declspec(dllimport) void AcquireSRWLockExclusive(void **);
__declspec(dllimport) void ReleaseSRWLockExclusive(void **);
__declspec(dllimport) unsigned long GetCurrentThreadId(void);
static void *mutex;
#define lock() AcquireSRWLockExclusive(&mutex)
#define unlock() ReleaseSRWLockExclusive(&mutex)
#define thread_id() ((uintptr_t)GetCurrentThreadId())
#else
#include <pthread.h>
#define EXPORT
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
#define lock() pthread_mutex_lock(&mutex)
#define unlock() pthread_mutex_unlock(&mutex)
#define thread_id() ((uintptr_t)pthread_self())
#endif

enum { INVALID = 1, NO_MEMORY = 2, BAD_PTX = 218, ABSENT = 500, NOT_READY = 600, INJECTED = 999 };
enum { MEMORY_BYTES = 1 << 24, GLOBAL_MODE = 0, RELAXED_MODE = 2 };
typedef enum { CONTEXT, STREAM, EVENT, MEMORY, PINNED, MODULE, GRAPH } Kind;

typedef struct Object Object;

typedef struct Work {
    enum { COPY, ZERO, ADD, FREE, WAIT } what;
    char *to;
    const char *from;
    size_t size; /* Bytes, or elements to ADD to, or the ticket to WAIT for. */
    unsigned amount;
    Object *uses[2];
    size_t ticket;
    struct Work *next;
} Work;

struct Object {
    Kind kind;
    int references, gone; /* Memory is gone only once its stream has reached the free. */
    Object *context, *next;
    Object *other; /* A module's global, an event's stream, a captured stream's graph. */
    char *bytes;
    size_t size; /* Bytes, or a context's GPU, an event's ticket, a capture's mode. */
    Work *first, *last;
};

typedef struct {
    uintptr_t id;
    Object *stack[16];
    int depth, mode, push_failed;
} Thread;

static Object *objects, *primaries[2];
static Thread threads[64], *self;
static const char *call_name;
static char complaint[256];
static size_t tickets, calls_until_failure;
static int live, pageable_copies, global_captures;

static int complain(const char *what) {
    if (!complaint[0]) snprintf(complaint, sizeof complaint, "%s: %s", call_name, what);
    return INVALID;
}

/* Takes the lock, and tells whether this call is the one to fail. */
static int begin(const char *name) {
    lock();
    call_name = name;
    for (self = threads; self->id && self->id != thread_id();) self++;
    self->id = thread_id();
    return calls_until_failure && --calls_until_failure == 0;
}

static int end(int result) { unlock(); return result; }

/* A CALL that is made to fail does nothing. An UNDO does its work first, as nobody could retry it. */
#define CALL(name, ...) EXPORT int name(__VA_ARGS__) { if (begin(#name)) return end(INJECTED);
#define UNDO(name, ...) EXPORT int name(__VA_ARGS__) { int outcome = begin(#name) ? INJECTED : 0;
#define DONE return end(0); }
#define UNDONE return end(outcome); }
#define REQUIRE(condition, what) if (!(condition)) return end(complain(what))
#define VALID(object, of) REQUIRE(object && object->kind == of && object->references, "bad handle")
#define WITHIN(ours) REQUIRE(current() == (ours) || self->push_failed, "wrong context")
#define IN_ANY_CONTEXT REQUIRE(current(), "no context")
#define UNCAPTURED(stream) REQUIRE(!stream->other, "the stream is captured")
#define HARMLESS REQUIRE(!global_captures || self->mode == RELAXED_MODE, "spoils a capture")
/* From 13.0 on, some calls take the context from a stream other than the null stream. */
#define ON(stream, tells_context) \
    if (!stream) { IN_ANY_CONTEXT; stream = current()->other; } \
    VALID(stream, STREAM); \
    if (!(tells_context && VERSION >= 13000)) WITHIN(stream->context)

static Object *current(void) { return self->depth ? self->stack[self->depth - 1] : NULL; }

static Object *create(Kind kind, Object *context, size_t bytes) {
    Object *object = calloc(1, sizeof *object);
    *object = (Object){.kind = kind, .references = 1, .context = context, .next = objects};
    if (bytes) object->bytes = memset(malloc(object->size = bytes), 0xAB, bytes);
    live++;
    return objects = object;
}

static void destroy(Object *object) {
    live--;
    object->gone = --object->references == 0;
    if (object->context && object->context->gone) complain("it outlived its context");
}

static Object *holder(Kind kind, const char *start, size_t size) {
    Object *o = objects;
    while (o && !(o->kind == kind && start >= o->bytes && start + size <= o->bytes + o->size))
        o = o->next;
    return o;
}

static void append(Object *list, Work work) {
    Work *copy = memcpy(malloc(sizeof work), &work, sizeof work);
    copy->ticket = ++tickets;
    copy->next = NULL;
    *(list->first ? &list->last->next : &list->first) = copy;
    list->last = copy;
}

static void run(Object *stream, size_t last_ticket) {
    while (stream->first && stream->first->ticket <= last_ticket) {
        Work work = *stream->first;
        free(stream->first);
        stream->first = work.next;
        if (work.what == WAIT) { run(work.uses[0], work.size); continue; }
        for (int i = 0; i < 2; i++)
            if (work.uses[i] && work.uses[i]->gone) complain("queued work used freed memory");
        if (work.what == COPY) memmove(work.to, work.from, work.size);
        if (work.what == COPY && !work.uses[1]) pageable_copies--;
        if (work.what == ZERO) memset(work.to, 0, work.size);
        if (work.what == FREE) work.uses[0]->gone = 1;
        for (size_t i = 0; work.what == ADD && i < work.size; i++)
            ((unsigned *)work.to)[i] += work.amount;
    }
}

static void run_all(Object *context) {
    for (Object *o = objects; o; o = o->next)
        if (o->kind == STREAM && o->context == context) run(o, tickets);
}

/* For the tests. */

EXPORT const char *fake_complaint(void) { return complaint; }
EXPORT int fake_live_handles(void) { return live; }
EXPORT int fake_pageable_copies(void) { return pageable_copies; }

/* Makes the nth call from now fail, or none for 0. Returns what was left of the last countdown. */
EXPORT size_t fake_fail_call(size_t nth) {
    size_t left = calls_until_failure;
    calls_until_failure = nth;
    return left;
}

/* Devices and contexts. Only GPU 0 has memory pools. */

EXPORT int cuDriverGetVersion(int *version) { *version = VERSION; return 0; }
CALL(cuInit, void) DONE
EXPORT int cuGetExportTable(void) { return ABSENT; } /* NVRTC calls it unchecked. */
CALL(cuDeviceGetCount, int *count) *count = 2; DONE
CALL(cuDeviceGet, int *device, int ordinal) *device = ordinal; DONE
CALL(cuDeviceGetName, char *name, int size, int gpu) snprintf(name, (size_t)size, "Fake %d", gpu); DONE
CALL(cuDeviceGetUuid, char *uuid, int device) memset(uuid, 0xF0 + device, 16); DONE
CALL(cuDeviceTotalMem_v2, size_t *bytes) *bytes = MEMORY_BYTES; DONE
CALL(cuMemGetInfo_v2, size_t *left, size_t *all) IN_ANY_CONTEXT; *left = *all = MEMORY_BYTES; DONE

CALL(cuDeviceGetAttribute, int *value, int attribute, int device)
    if (attribute == 75) *value = 8;
    else if (attribute == 76) *value = device ? 6 : 0;
    else if (attribute == 115 && VERSION >= 11020) *value = device == 0;
    else return end(INVALID);
DONE

static Object *new_context(int device) {
    Object *context = create(CONTEXT, NULL, 0);
    context->size = (size_t)device;
    context->other = create(STREAM, context, 0); /* The null stream, which nobody destroys. */
    live--;
    return context;
}

CALL(cuDevicePrimaryCtxRetain, Object **context, int device)
    if (!primaries[device] || primaries[device]->gone) primaries[device] = new_context(device);
    else primaries[device]->references++, live++;
    *context = primaries[device];
DONE

UNDO(cuDevicePrimaryCtxRelease_v2, int device)
    VALID(primaries[device], CONTEXT);
    if (primaries[device]->references == 1) run_all(primaries[device]);
    destroy(primaries[device]);
UNDONE

CALL(cuCtxCreate_v2, Object **context, unsigned flags, int device)
    REQUIRE(!flags, "flags");
    self->stack[self->depth++] = *context = new_context(device);
DONE

UNDO(cuCtxDestroy_v2, Object *context)
    VALID(context, CONTEXT);
    REQUIRE(context != primaries[context->size], "a primary context");
    self->depth -= current() == context;
    run_all(context);
    destroy(context);
UNDONE

EXPORT int cuCtxPushCurrent_v2(Object *context) {
    int fails = begin("cuCtxPushCurrent_v2");
    self->push_failed = fails; /* A destructor has to carry on without the context. */
    if (fails) return end(INJECTED);
    VALID(context, CONTEXT);
    self->stack[self->depth++] = context;
DONE

UNDO(cuCtxPopCurrent_v2, Object **context) IN_ANY_CONTEXT; *context = self->stack[--self->depth]; UNDONE
CALL(cuCtxGetCurrent, Object **context) *context = current(); DONE
CALL(cuCtxGetDevice, int *device) IN_ANY_CONTEXT; *device = (int)current()->size; DONE
CALL(cuCtxSynchronize, void) IN_ANY_CONTEXT; run_all(current()); DONE

/* Streams and events. */

CALL(cuStreamCreate, Object **stream) IN_ANY_CONTEXT; *stream = create(STREAM, current(), 0); DONE
UNDO(cuStreamDestroy_v2, Object *stream) ON(stream, 0); destroy(stream); UNDONE
CALL(cuEventCreate, Object **event) IN_ANY_CONTEXT; *event = create(EVENT, current(), 0); DONE
UNDO(cuEventDestroy_v2, Object *event) VALID(event, EVENT); destroy(event); UNDONE
CALL(cuEventSynchronize, Object *event) VALID(event, EVENT); run(event->other, event->size); DONE

CALL(cuStreamSynchronize, Object *stream)
    ON(stream, 0); UNCAPTURED(stream); HARMLESS;
    run(stream, tickets);
DONE

CALL(cuEventRecord, Object *event, Object *stream)
    ON(stream, 0); VALID(event, EVENT); WITHIN(event->context);
    event->other = stream;
    event->size = tickets;
DONE

CALL(cuEventQuery, Object *event)
    VALID(event, EVENT);
    if (event->other->first && event->other->first->ticket <= event->size) return end(NOT_READY);
DONE

CALL(cuEventElapsedTime, float *milliseconds, Object *from, Object *to)
    VALID(from, EVENT); VALID(to, EVENT);
    *milliseconds = (float)to->size - (float)from->size;
DONE

CALL(cuStreamWaitEvent, Object *stream, Object *event)
    ON(stream, 0); VALID(event, EVENT); UNCAPTURED(stream);
    append(stream, (Work){.what = WAIT, .size = event->size, .uses = {event->other}});
DONE

/* Memory. */

static int allocate(char **address, Kind kind, Object *context, size_t bytes) {
    if (!bytes) return complain("no bytes");
    if (bytes > MEMORY_BYTES) return NO_MEMORY;
    *address = create(kind, context, bytes)->bytes;
    return 0;
}

static int release(Kind kind, char *address) {
    Object *memory = holder(kind, address, 1);
    if (!memory || memory->bytes != address || !memory->references) return complain("bad address");
    destroy(memory);
    return 0;
}

CALL(cuMemAlloc_v2, char **address, size_t bytes)
    IN_ANY_CONTEXT;
    return end(allocate(address, MEMORY, current(), bytes));
}

CALL(cuMemHostAlloc, char **address, size_t bytes)
    IN_ANY_CONTEXT;
    return end(allocate(address, PINNED, current(), bytes));
}

UNDO(cuMemFree_v2, char *address) HARMLESS; release(MEMORY, address); UNDONE
UNDO(cuMemFreeHost, char *address) HARMLESS; release(PINNED, address); UNDONE

#if VERSION >= 11020
CALL(cuMemAllocAsync, char **address, size_t bytes, Object *stream)
    ON(stream, 1); UNCAPTURED(stream);
    REQUIRE(stream->context->size == 0, "this GPU has no pools");
    return end(allocate(address, MEMORY, stream->context, bytes));
}

UNDO(cuMemFreeAsync, char *address, Object *stream)
    ON(stream, 1); UNCAPTURED(stream); HARMLESS;
    if (release(MEMORY, address)) return end(INVALID);
    Object *memory = holder(MEMORY, address, 1);
    memory->gone = 0;
    append(stream, (Work){.what = FREE, .uses = {memory}});
UNDONE
#endif

/* Queues work on `bytes` at `device`. A captured stream takes only kernels. */
static int queue(Object *stream, Work work, const char *device, size_t bytes) {
    Object *memory = work.uses[0] = holder(MEMORY, device, bytes);
    if (!bytes || !memory || !memory->references) return complain("not allocated");
    if (memory->context != stream->context) return complain("another context's memory");
    if (stream->other && work.what != ADD) return complain("the stream is captured");
    pageable_copies += work.what == COPY && !work.uses[1];
    append(stream->other ? stream->other : stream, work);
    return 0;
}

#define COPY_CALL(name, device, other_kind, other) \
    CALL(name, char *to, const char *from, size_t size, Object *stream) \
        ON(stream, 0); \
        Work work = {COPY, to, from, size, 0, {NULL, holder(other_kind, other, size)}, 0, NULL}; \
        REQUIRE(other_kind == PINNED || work.uses[1], "not allocated"); \
        return end(queue(stream, work, device, size)); \
    }
COPY_CALL(cuMemcpyHtoDAsync_v2, to, PINNED, from)
COPY_CALL(cuMemcpyDtoHAsync_v2, from, PINNED, to)
COPY_CALL(cuMemcpyDtoDAsync_v2, to, MEMORY, from)

CALL(cuMemsetD8Async, char *to, unsigned char value, size_t size, Object *stream)
    ON(stream, 0); REQUIRE(!value, "not zero");
    return end(queue(stream, (Work){.what = ZERO, .to = to, .size = size}, to, size));
}

/* Modules. A function's handle is its module's. */

CALL(cuModuleLoadDataEx, Object **module, const char *image, unsigned count, int *keys, void **values)
    IN_ANY_CONTEXT;
    REQUIRE(count == 2 && keys[0] == 5 && keys[1] == 6, "no log");
    REQUIRE((uintptr_t)image % 8 == 0, "misaligned");
    if (strcmp(image, "add") && memcmp(image, "\177ELF", 4)) {
        snprintf(values[0], (size_t)values[1], "cannot parse '%s'", image);
        return end(BAD_PTX);
    }
    *module = create(MODULE, current(), 0);
    (*module)->other = create(MEMORY, current(), 12);
DONE

UNDO(cuModuleUnload, Object *module)
    VALID(module, MODULE); WITHIN(module->context); HARMLESS;
    destroy(module->other);
    destroy(module);
UNDONE

CALL(cuModuleGetFunction, Object **function, Object *module, const char *name)
    VALID(module, MODULE); WITHIN(module->context);
    if (strcmp(name, "add")) return end(ABSENT);
    *function = module;
DONE

CALL(cuModuleGetGlobal_v2, char **address, size_t *bytes, Object *module, const char *name)
    VALID(module, MODULE); WITHIN(module->context);
    if (strcmp(name, "table")) return end(ABSENT);
    *address = module->other->bytes;
    *bytes = module->other->size;
DONE

#if VERSION >= 12040
CALL(cuModuleGetFunctionCount, unsigned *count) *count = 1; DONE
CALL(cuFuncGetName, const char **name) *name = "add"; DONE

CALL(cuModuleEnumerateFunctions, Object **functions, unsigned count, Object *module)
    if (count) *functions = module;
DONE

CALL(cuFuncGetParamInfo, Object *function, size_t index, size_t *offset, size_t *size)
    VALID(function, MODULE);
    if (index > 2) return end(VERSION >= 13020 ? complain("it could have counted") : INVALID);
    *offset = index ? 4 + 4 * index : 0;
    *size = index ? 4 : 8;
DONE
#endif

#if VERSION >= 13020
CALL(cuFuncGetParamCount, Object *function, size_t *count) VALID(function, MODULE); *count = 3; DONE
#endif

CALL(cuLaunchKernel, Object *function, unsigned gx, unsigned gy, unsigned gz, unsigned x, unsigned y,
     unsigned z, unsigned shared, Object *stream, void **args)
    ON(stream, 1); VALID(function, MODULE);
    REQUIRE(function->context == stream->context, "another context's kernel");
    if (!(gx && gy && gz && x && y && z) || gx > INT32_MAX || shared > 48 << 10) return end(INVALID);
    size_t n = *(unsigned *)args[1], started = (size_t)gx * gy * gz * x * y * z;
    Work work = {.what = ADD, .to = *(char **)args[0], .amount = *(unsigned *)args[2]};
    work.size = n < started ? n : started;
    return end(queue(stream, work, work.to, 4 * work.size));
}

/* Graphs. */

UNDO(cuThreadExchangeStreamCaptureMode, int *mode)
    int earlier = self->mode;
    self->mode = *mode;
    *mode = earlier;
UNDONE

CALL(cuStreamIsCapturing, Object *stream, int *status) ON(stream, 1); *status = !!stream->other; DONE

CALL(cuStreamBeginCapture_v2, Object *stream, int mode)
    ON(stream, 0); UNCAPTURED(stream);
    stream->other = create(GRAPH, stream->context, 0);
    stream->size = (size_t)mode;
    global_captures += mode == GLOBAL_MODE;
DONE

UNDO(cuStreamEndCapture, Object *stream, Object **graph)
    ON(stream, 0); VALID(stream->other, GRAPH);
    if (outcome) destroy(stream->other);
    else *graph = stream->other;
    stream->other = NULL;
    global_captures -= stream->size == GLOBAL_MODE;
UNDONE

#if VERSION >= 11040
CALL(cuGraphInstantiateWithFlags, Object **instance, Object *graph)
#else
CALL(cuGraphInstantiate_v2, Object **instance, Object *graph)
#endif
    VALID(graph, GRAPH); WITHIN(graph->context);
    *instance = create(GRAPH, graph->context, 0);
    (*instance)->first = graph->first;
DONE

CALL(cuGraphLaunch, Object *instance, Object *stream)
    ON(stream, 0); VALID(instance, GRAPH); UNCAPTURED(stream);
    for (Work *work = instance->first; work; work = work->next) append(stream, *work);
DONE

UNDO(cuGraphDestroy, Object *graph) VALID(graph, GRAPH); destroy(graph); UNDONE
UNDO(cuGraphExecDestroy, Object *instance) VALID(instance, GRAPH); destroy(instance); UNDONE
