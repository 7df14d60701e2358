/* A faulty driver: a real one, with a fault that the environment describes.

   REAL_DRIVER  the real driver's library
   NEEDS        opcodes, with commas between them. The fault shows once the modules that exist at
                one time have had them all, so it can depend on several stages.
   FAULT        "crash", "late" to crash only in a graphics pipeline, "hang", or "A:B" to take the opcode A for B */
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef void *(*Lookup)(void *, const char *);
typedef struct { int type; const void *next; uint32_t flags; size_t size; uint32_t *code; } Info;

static Lookup device_lookup;
static int (*create)(void *, const Info *, const void *, void *);
static void (*destroy)(void *, uint64_t, const void *);
static int (*link_stages)(void *, uint64_t, uint32_t, void *, void *, void *);
static char seen[1 << 16];

static void *real(const char *name) { return dlsym(dlopen(getenv("REAL_DRIVER"), RTLD_NOW), name); }

static int has_all_needed(void) {
  for (char *at = getenv("NEEDS"); *at; at += *at == ',')
    if (!seen[strtol(at, &at, 10)]) return 0;
  return 1;
}

static int faulty_create(void *device, const Info *info, const void *allocator, void *module) {
  Info changed = *info;
  uint32_t *code = changed.code = memcpy(malloc(info->size), info->code, info->size);
  unsigned from, to;
  for (size_t at = 5; at < info->size / 4; at += code[at] >> 16) seen[code[at] & 0xFFFF] = 1;
  if (has_all_needed() && strcmp(getenv("FAULT"), "late")) {
    if (!strcmp(getenv("FAULT"), "hang")) pause();
    if (sscanf(getenv("FAULT"), "%u:%u", &from, &to) != 2) raise(SIGSEGV);
    for (size_t at = 5; at < info->size / 4; at += code[at] >> 16)
      if ((code[at] & 0xFFFF) == from) code[at] += to - from;
  }
  return create(device, &changed, allocator, module);
}

static int faulty_link(void *device, uint64_t cache, uint32_t count, void *a, void *b, void *c) {
  if (has_all_needed() && !strcmp(getenv("FAULT"), "late")) raise(SIGSEGV);
  return link_stages(device, cache, count, a, b, c);
}

static void forgetting_destroy(void *device, uint64_t module, const void *allocator) {
  memset(seen, 0, sizeof seen);
  destroy(device, module, allocator);
}

static void *faulty_lookup(void *device, const char *name) {
  void *found = device_lookup(device, name);
  if (found && !strcmp(name, "vkCreateShaderModule")) return create = found, faulty_create;
  if (found && !strcmp(name, "vkCreateGraphicsPipelines")) return link_stages = found, faulty_link;
  if (found && !strcmp(name, "vkDestroyShaderModule")) return destroy = found, forgetting_destroy;
  return found;
}

void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
  void *found = ((Lookup)real("vk_icdGetInstanceProcAddr"))(instance, name);
  if (found && !strcmp(name, "vkGetDeviceProcAddr")) return device_lookup = found, faulty_lookup;
  return found;
}

int vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
  return ((int (*)(uint32_t *))real("vk_icdNegotiateLoaderICDInterfaceVersion"))(version);
}

void *vk_icdGetPhysicalDeviceProcAddr(void *instance, const char *name) {
  return ((Lookup)real("vk_icdGetPhysicalDeviceProcAddr"))(instance, name);
}
