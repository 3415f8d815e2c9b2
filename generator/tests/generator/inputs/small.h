/* The least that the generator takes for cuda.h. */
#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 12000
typedef enum cudaError_enum { CUDA_SUCCESS = 0 } CUresult;
CUresult cuInit(unsigned int flags);
