// A Vulkan loader that calls every device a discrete GPU, and that tells of an attempt to open one instead of doing it.

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void (*Function)(void);
typedef Function (*Lookup)(void *instance, const char *name);
typedef void (*GetProperties)(void *physical_device, uint32_t *properties);

// The place of `deviceType` among the words of VkPhysicalDeviceProperties, and two of Vulkan's constants.
enum { DEVICE_TYPE = 4, DISCRETE_GPU = 2, INITIALIZATION_FAILED = -3 };

static GetProperties real_properties;

static void properties(void *physical_device, uint32_t *words) {
  real_properties(physical_device, words);
  words[DEVICE_TYPE] = DISCRETE_GPU;
}

static int32_t create_device(void) {
  fputs("the GPU was asked for\n", stderr);
  return INITIALIZATION_FAILED;
}

Function vkGetInstanceProcAddr(void *instance, const char *name) {
  Lookup real = (Lookup)dlsym(dlopen(getenv("REAL_LOADER"), RTLD_NOW), "vkGetInstanceProcAddr");
  if (!strcmp(name, "vkCreateDevice")) return (Function)create_device;
  if (strcmp(name, "vkGetPhysicalDeviceProperties")) return real(instance, name);
  real_properties = (GetProperties)real(instance, name);
  return (Function)properties;
}
