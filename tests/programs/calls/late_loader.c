// Loads MPI privately at run time: late_loader plugin|handle LIBRARY

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
  void* const library = argc == 3 ? dlopen(argv[2], RTLD_NOW | RTLD_LOCAL) : NULL;
  if (library == NULL) {
    fprintf(stderr, "cannot load the library: %s\n", dlerror());
    return 2;
  }
  if (strcmp(argv[1], "plugin") == 0) {
    return ((int (*)(void))dlsym(library, "use_mpi"))();
  }
  const int result = ((int (*)(void*, void*))dlsym(library, "MPI_Init"))(NULL, NULL);
  return result | ((int (*)(void))dlsym(library, "MPI_Finalize"))();
}
