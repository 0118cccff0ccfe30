/* The plain C interface, for dlopen and for other languages. It mirrors hitweave/reconstructor.hpp. */

#ifndef HITWEAVE_HITWEAVE_H
#define HITWEAVE_HITWEAVE_H

/* NOLINTBEGIN: this is C */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hitweave_reconstructor hitweave_reconstructor;

/* What the functions return. These are the command's exit codes too. */
enum { HITWEAVE_OK = 0, HITWEAVE_FAILURE = 1, HITWEAVE_BAD_INPUT = 2, HITWEAVE_UNHEALTHY = 3 };

enum {
  HITWEAVE_INT8,
  HITWEAVE_UINT8,
  HITWEAVE_INT16,
  HITWEAVE_UINT16,
  HITWEAVE_INT32,
  HITWEAVE_UINT32,
  HITWEAVE_INT64,
  HITWEAVE_FLOAT32,
  HITWEAVE_FLOAT64
};

typedef struct {
  const char* name;
  int type;
  const void* data;
  size_t size; /* in values */
} hitweave_column;

/* All pointers are the device's. */
typedef struct {
  hitweave_column column;        /* its size is the room that it has */
  const int* rows;               /* how much of that is used */
  const uint32_t* event_offsets; /* where each event's rows begin, and the last one's end; NULL for `events` */
} hitweave_device_column;

/* All zeros are the defaults. */
typedef struct {
  const char* backend; /* "auto", "cpu", "cuda", ... */
  int device;
  int threads;
  size_t memory_bytes;
} hitweave_options;

/* A function that fails writes the cause here, unless it is given NULL. */
typedef struct {
  char message[1024];
} hitweave_error;

const char* hitweave_version(void);

/* `settings` is TOML, as `hitweave settings` prints. It must state the field, or the thresholds of pf.
   For velo it may be NULL, and so may `options`. */
int hitweave_create(const char* detector, const char* settings, const hitweave_options* options,
                    hitweave_reconstructor** created, hitweave_error* error);

/* The same with `devices` such as "0,1" or "all" in place of the options' one, and only the `tables` in a list such as
   "tracks,vertices". Either may be NULL. */
int hitweave_create_with(const char* detector, const char* settings, const hitweave_options* options,
                         const char* devices, const char* tables, hitweave_reconstructor** created,
                         hitweave_error* error);

/* Settings that are not named return to their defaults. After a failure the old ones still hold. */
int hitweave_set_conditions(hitweave_reconstructor* reconstructor, const char* settings, hitweave_error* error);

/* `event_offsets` has n_events + 1 entries. It is NULL for a whole stream. */
int hitweave_run(hitweave_reconstructor* reconstructor, const uint32_t* event_offsets, size_t n_events,
                 const hitweave_column* columns, size_t n_columns, hitweave_error* error);

/* A column of the last result. It is valid until the next run. */
int hitweave_result(const hitweave_reconstructor* reconstructor, const char* table, const char* column,
                    hitweave_column* found, hitweave_error* error);

/* Like hitweave_run, but the offsets and the columns' data are in device memory, and the offsets begin at 0. It queues
   the work on `queue`, such as a cudaStream_t, and returns without waiting for it. The result stays on the device. */
int hitweave_enqueue(hitweave_reconstructor* reconstructor, const uint32_t* event_offsets, size_t n_events,
                     const hitweave_column* columns, size_t n_columns, void* queue, hitweave_error* error);

/* A column of the last result of hitweave_enqueue, for work on that queue before the next call. This does not wait. */
int hitweave_device_result(const hitweave_reconstructor* reconstructor, const char* table, const char* column,
                           hitweave_device_column* found, hitweave_error* error);

/* Waits for that result, and gives the rows of one of its tables. */
int hitweave_device_rows(const hitweave_reconstructor* reconstructor, const char* table, size_t* rows,
                         hitweave_error* error);

/* Judges the last result, on the host or on the device. If the conditions do not fit it, this returns
   HITWEAVE_UNHEALTHY, with the findings in `error`. `hits_on_tracks` may be NULL; it gets that share, or -1 if there is
   none. */
int hitweave_health(const hitweave_reconstructor* reconstructor, double* hits_on_tracks, hitweave_error* error);

void hitweave_destroy(hitweave_reconstructor* reconstructor);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
