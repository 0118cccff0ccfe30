/* Loads the shared library at run time, and clusters three pixels through the C interface. */

#include <dlfcn.h>
#include <hitweave/hitweave.h>
#include <stdio.h>

#define LOOK_UP(name) ((__typeof__(&name))dlsym(library, #name))

int main(void) {
  void* library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
  if (library == NULL) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  const uint32_t offsets[] = {0, 3};
  const int32_t sensor[] = {7, 7, 7};
  const int32_t col[] = {10, 11, 400};
  const int32_t row[] = {20, 21, 100};
  const hitweave_column pixels[] = {
      {"sensor", HITWEAVE_INT32, sensor, 3}, {"col", HITWEAVE_INT32, col, 3}, {"row", HITWEAVE_INT32, row, 3}};

  hitweave_reconstructor* reconstructor = NULL;
  hitweave_error error;
  hitweave_column columns;
  int code = LOOK_UP(hitweave_create)("velo", "method = 'exact'", NULL, &reconstructor, &error);
  if (code == HITWEAVE_OK) code = LOOK_UP(hitweave_run)(reconstructor, offsets, 1, pixels, 3, &error);
  if (code == HITWEAVE_OK) code = LOOK_UP(hitweave_result)(reconstructor, "clusters", "col", &columns, &error);
  if (code == HITWEAVE_OK) {
    for (size_t i = 0; i < columns.size; ++i) printf("a cluster at column %.1f\n", ((const float*)columns.data)[i]);
  } else {
    fprintf(stderr, "%s\n", error.message);
  }
  LOOK_UP(hitweave_destroy)(reconstructor);
  return code;
}
