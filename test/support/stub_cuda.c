/* Stands in for NVIDIA's libraries, so that the real onnxruntime-gpu starts without a card.
   Memory is the host's and no kernel computes anything: this shows where ONNX Runtime places
   each operator and how it fails, never whether boxes are right. stub_cuda.py adds a function
   that only reports success for every name that is not here.

   STUB_FAIL names a function that then fails, STUB_CARD is the card's name, and STUB_TENSORRT
   is TensorRT's version. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int status(const char *function) {
  const char *failing = getenv("STUB_FAIL");
  return failing && !strcmp(failing, function) ? 2 : 0;
}
#define STATUS status(__func__)
#define GIVES(name, type, value) int name(type *out) { *out = (type)(value); return STATUS; }
#define ALLOCATES(name) int name(void **out, size_t size) { *out = calloc(1, size); return STATUS; }
/* What is read back from the card is zeros, since its memory holds only leftovers. */
#define COPIES(name) int name(void *to, void *from, size_t size, int direction) { \
  enum { TO_HOST = 2 }; \
  direction == TO_HOST ? memset(to, 0, size) : memmove(to, from, size); \
  return STATUS; \
}

/* The driver */
int cuInit(void) { return STATUS; }
GIVES(cuDeviceGetCount, int, 1)
GIVES(cuDeviceGet, int, 0)
int cuDeviceGetName(char *name, int size) {
  snprintf(name, size, "%s", getenv("STUB_CARD") ?: "Stub card");
  return 0;
}

/* The runtime */
GIVES(cudaGetDeviceCount, int, 1)
GIVES(cudaGetDevice, int, 0)
GIVES(cudaDeviceGetAttribute, int, 8)
GIVES(cudaRuntimeGetVersion, int, 13000)
GIVES(cudaDriverGetVersion, int, 13000)
GIVES(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int, 1)
GIVES(cudaStreamCreateWithFlags, intptr_t, 1)
GIVES(cudaEventCreateWithFlags, intptr_t, 1)
GIVES(cudaGraphInstantiate, intptr_t, 1)
ALLOCATES(cudaMalloc)
ALLOCATES(cudaMallocHost)
ALLOCATES(cudaHostAlloc)
COPIES(cudaMemcpy)
COPIES(cudaMemcpyAsync)
int cudaSetDevice(void) { return STATUS; }
int cudaStreamBeginCapture(void) { return STATUS; }
int cudaStreamEndCapture(void *stream, intptr_t *graph) { *graph = 1; return STATUS; }
int cudaStreamIsCapturing(void *stream, int *capturing) { *capturing = 0; return 0; }
int cudaMemGetInfo(size_t *free, size_t *total) { *free = *total = 1ul << 33; return 0; }
int cudaLaunchHostFunc(void *stream, void (*call)(void *), void *data) { call(data); return 0; }
const char *cudaGetErrorString(void) { return "the stub was told to fail"; }
const char *cudaGetErrorName(void) { return "stubError"; }
int cudaMemsetAsync(void *at, int value, size_t size) { memset(at, value, size); return 0; }

struct attributes { size_t memory[3]; int threads, registers, ptx, binary; };
int cudaFuncGetAttributes(struct attributes *out) {
  *out = (struct attributes){{0}, 1024, 32, 80, 80};
  return 0;
}

int stub_graph_launches;
int cudaGraphLaunch(void) { stub_graph_launches++; return STATUS; }

/* The start of cudaDeviceProp, which CUDA 12 and 13 share. */
struct properties {
  char name[256], ids[32];
  size_t memory, shared_memory;
  int registers, warp;
  size_t pitch;
  int threads, block[3], grid[3];
  size_t constant_memory;
  int major, minor;
  size_t alignments[2];
  int processors[2];
};
int cudaGetDeviceProperties(struct properties *out) {
  *out = (struct properties){"Stub card", "", 1ul << 33, 49152, 65536, 32, 1ul << 31, 1024,
                             {1024, 1024, 64}, {1 << 30, 65535, 65535}, 65536, 8, 7, {512, 32},
                             {8, 8}};
  return 0;
}
int cudaGetDeviceProperties_v2(struct properties *out) { return cudaGetDeviceProperties(out); }

/* cuDNN: every question about a convolution has one answer, which is zero. */
GIVES(cudnnCreate, intptr_t, 1)
size_t cudnnGetVersion(void) { return 90300; }
size_t cudnnGetCudartVersion(void) { return 12060; }
const char *cudnnGetErrorString(void) { return "the stub was told to fail"; }
int cudnnBackendCreateDescriptor(int kind, intptr_t *out) { *out = 1; return 0; }
int cudnnBackendExecute(void) { return STATUS; }
int cudnnBackendGetAttribute(void *of, int name, int type, int64_t room, int64_t *count, void *out) {
  enum { INT64 = 3, DESCRIPTOR = 15, INT32 = 23 };
  if (count) *count = type == INT64 || type == DESCRIPTOR;
  if (out && room && type == INT64) *(int64_t *)out = 0;
  if (out && room && type == INT32) *(int32_t *)out = 0;
  return 0;
}

/* TensorRT: only its version. It cannot build an engine. */
int getInferLibVersion(void) { return atoi(getenv("STUB_TENSORRT") ?: "100300"); }
