/* The helpers of reproduce.c. Empty lines part the definitions, so none may hold one. A program
   gets only those that it uses, in this order. It defines DEVICE, TIMEOUT and test(). */

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define ARRAY(array) array, COUNT(array)

enum { PASSED, FAILED, CANNOT_TELL };

/* It is shared with the parent process, which tells what became of the test. */
static struct { const char *phase; int on_failure, has_finished; } *progress;

static int is_debugged;

static const char *wanted_device;

static _Noreturn void finish(int status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  printf("%s: ", status == PASSED ? "PASS" : status == FAILED ? "FAIL" : "CANNOT TELL");
  vprintf(format, arguments);
  va_end(arguments);
  puts("");
  progress->has_finished = 1;
  _exit(status); /* Nothing is destroyed, so that trouble with that cannot pass for the bug. */
}

/* A crash, a hang or an error from here on gives the status `on_failure`. */
static void begin(const char *phase, int on_failure) {
  progress->phase = phase;
  progress->on_failure = on_failure;
  alarm(is_debugged ? 0 : TIMEOUT);
}

static void check(VkResult result, const char *call) {
  int lacks_memory = result == VK_ERROR_OUT_OF_HOST_MEMORY ||
      result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
  if (result != VK_SUCCESS)
    finish(lacks_memory ? CANNOT_TELL : progress->on_failure,
           "expected VK_SUCCESS, got the VkResult %d from %s", result, call);
}

#define CHECK(call) check(call, #call)

#define NEED(condition) if (!(condition)) finish(CANNOT_TELL, "the test needs %s", #condition)

static void test(void);

int main(int argc, char **argv) {
  is_debugged = argc > 1 && !strcmp(argv[1], "--debug");
  wanted_device = argv[1 + is_debugged];
  setbuf(stdout, NULL);
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 0); /* A cached shader would skip the compiler. */
  setenv("__GL_SHADER_DISK_CACHE", "0", 0);
  progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
  if (progress == MAP_FAILED) return CANNOT_TELL;
  pid_t child = is_debugged ? 0 : fork();
  if (child == 0) test();
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0) return CANNOT_TELL;
  if (progress->has_finished && WIFEXITED(status)) return WEXITSTATUS(status);
  if (WIFEXITED(status))
    finish(progress->on_failure, "the driver called exit(%d) while %s", WEXITSTATUS(status),
           progress->phase);
  if (WTERMSIG(status) == SIGALRM)
    finish(progress->on_failure, "expected an end, got a hang of %d s while %s", TIMEOUT,
           progress->phase);
  finish(progress->on_failure, "expected no crash, got signal %d (%s) while %s", WTERMSIG(status),
         strsignal(WTERMSIG(status)), progress->phase);
}

static void check_memory(int signal_number) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  if (usage.ru_maxrss * 1024.0 > 0.5 * sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE))
    finish(progress->on_failure, "the driver took more than half of the machine's memory");
}

static void limit_memory(void) {
  signal(SIGPROF, check_memory);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 100000}, {0, 100000}}, NULL);
}

static VkPhysicalDevice physical;

static VkPhysicalDeviceProperties properties;

static VkDevice device;

static uint32_t family;

/* What is in brackets changes with the driver's version. */
static int is_like_reported(const char *name) {
  size_t length = strcspn(DEVICE, "(");
  return strcspn(name, "(") == length && !strncmp(name, DEVICE, length);
}

/* The device that the user names, or else the one that is most like the report's. */
static void choose_device(const VkInstanceCreateInfo *info) {
  VkInstance instance;
  CHECK(vkCreateInstance(info, NULL, &instance));
  VkPhysicalDevice found[64];
  uint32_t count = COUNT(found);
  CHECK(vkEnumeratePhysicalDevices(instance, &count, found));
  for (int n = 0, best = 0; n < (int)count; n++) {
    VkPhysicalDeviceProperties own;
    vkGetPhysicalDeviceProperties(found[n], &own);
    printf("device %d: %s, driver version %#x\n", n, own.deviceName, own.driverVersion);
    int rank = 1 + is_like_reported(own.deviceName) + !strcmp(own.deviceName, DEVICE);
    if (wanted_device) {
      char *rest;
      long number = strtol(wanted_device, &rest, 10);
      rank = *rest || number >= 10 ? strstr(own.deviceName, wanted_device) != NULL : number == n;
    }
    if (rank > best) best = rank, physical = found[n], properties = own;
  }
  if (!physical) finish(CANNOT_TELL, "there is no such device");
  printf("testing %s, driver version %#x\n", properties.deviceName, properties.driverVersion);
}

/* What create_device() enables. */
static struct { const char *extensions[256]; uint32_t count; void *features; } enabled;

static int has_extension(const char *name) {
  static VkExtensionProperties offered[1024];
  uint32_t count = COUNT(offered);
  CHECK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, offered));
  while (count--)
    if (!strcmp(offered[count].extensionName, name)) return 1;
  return 0;
}

static int enable_extension(const char *name) {
  if (!has_extension(name)) return printf("the device lacks %s\n", name), 0;
  enabled.extensions[enabled.count++] = name;
  return 1;
}

/* Enables the features that are set in a struct, and clears those that the device lacks. */
static void enable_features(void *features, size_t size, int device_has_struct) {
  typedef struct { VkStructureType sType; void *pNext; VkBool32 on[128]; } Features;
  Features *wanted = features, offered = {wanted->sType};
  Features head = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &offered};
  if (device_has_struct) {
    vkGetPhysicalDeviceFeatures2(physical,
                                 (void *)(head.sType == offered.sType ? &offered : &head));
    memcpy((char *)features + offsetof(Features, pNext), &enabled.features, sizeof(void *));
    enabled.features = features;
  }
  VkBool32 *on = (VkBool32 *)((char *)features + offsetof(Features, on));
  for (size_t n = 0; n < (size - offsetof(Features, on)) / sizeof *on; n++) on[n] &= offered.on[n];
}

static void get_properties(void *further) {
  VkPhysicalDeviceProperties2 head = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, further};
  vkGetPhysicalDeviceProperties2(physical, &head);
}

static int has_one_subgroup_size(void) {
  VkPhysicalDeviceSubgroupSizeControlProperties sizes = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  if (properties.apiVersion >= VK_API_VERSION_1_3 || has_extension("VK_EXT_subgroup_size_control"))
    get_properties(&sizes);
  return sizes.minSubgroupSize == sizes.maxSubgroupSize;
}

static VkFormatProperties format_features(VkFormat format) {
  VkFormatProperties offered;
  vkGetPhysicalDeviceFormatProperties(physical, format, &offered);
  return offered;
}

static VkFormatFeatureFlags image_features(VkFormat format) {
  return format_features(format).optimalTilingFeatures |
      format_features(format).linearTilingFeatures;
}

static void create_device(VkQueueFlags work) {
  VkQueueFamilyProperties families[64];
  uint32_t count = COUNT(families);
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
  for (family = 0; family < count && !(families[family].queueFlags & work);) family++;
  if (family == count) finish(CANNOT_TELL, "the device has no queue for this work");
  VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueFamilyIndex = family, .queueCount = 1, .pQueuePriorities = &(float){1}};
  VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, enabled.features,
      .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
      .enabledExtensionCount = enabled.count, .ppEnabledExtensionNames = enabled.extensions};
  CHECK(vkCreateDevice(physical, &info, NULL, &device));
  memset(&enabled, 0, sizeof enabled);
}

/* The loader exports no function of an extension. */
#define EXTENSION(function) ((PFN_##function)vkGetDeviceProcAddr(device, #function))

static int supports_set_layout(const VkDescriptorSetLayoutCreateInfo *info) {
  VkDescriptorSetLayoutSupport support = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_SUPPORT};
  vkGetDescriptorSetLayoutSupport(device, info, &support);
  return support.supported;
}

static VkCommandBuffer commands;

static void begin_commands(void) {
  VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
      .queueFamilyIndex = family};
  VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandBufferCount = 1};
  CHECK(vkCreateCommandPool(device, &pool, NULL, &info.commandPool));
  CHECK(vkAllocateCommandBuffers(device, &info, &commands));
  VkCommandBufferBeginInfo beginning = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CHECK(vkBeginCommandBuffer(commands, &beginning));
}

/* Makes all that has been written visible to later commands and to the host. */
static void barrier(void) {
  VkMemoryBarrier all = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
      VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
  VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  vkCmdPipelineBarrier(commands, stages, stages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, NULL,
                       0, NULL);
}

static void submit_and_wait(void) {
  barrier();
  CHECK(vkEndCommandBuffer(commands));
  VkQueue queue;
  vkGetDeviceQueue(device, family, 0, &queue);
  VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO,
      .commandBufferCount = 1, .pCommandBuffers = &commands};
  CHECK(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
}

#define MAPPABLE (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)

#define LOCAL VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT

/* The first allowed type of memory that has the flags `with` and none of `without`, or -1. */
static int memory_type(uint32_t allowed, VkFlags with, VkFlags without) {
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(physical, &memory);
  for (uint32_t n = 0; n < memory.memoryTypeCount; n++)
    if (allowed >> n & 1 && (memory.memoryTypes[n].propertyFlags & (with | without)) == with)
      return n;
  return -1;
}

static VkDeviceMemory allocate(VkMemoryRequirements needs, VkFlags kind, int has_address) {
  int type = memory_type(needs.memoryTypeBits, kind, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT);
  if (type < 0) type = memory_type(needs.memoryTypeBits, kind, 0);
  if (type < 0) finish(CANNOT_TELL, "the device has no suitable memory");
  VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
      .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, has_address ? &flags : NULL,
      needs.size, type};
  VkDeviceMemory memory;
  CHECK(vkAllocateMemory(device, &info, NULL, &memory));
  return memory;
}

/* With `data`, it is in memory that the host maps there. Without, it is in the device's own. */
static VkBuffer create_buffer(size_t size, VkBufferUsageFlags usage, uint8_t **data) {
  VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage};
  VkBuffer buffer;
  CHECK(vkCreateBuffer(device, &info, NULL, &buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer, &needs);
  int has_address = usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  VkDeviceMemory memory = allocate(needs, data ? MAPPABLE : LOCAL, has_address);
  CHECK(vkBindBufferMemory(device, buffer, memory, 0));
  if (data) CHECK(vkMapMemory(device, memory, 0, size, 0, (void **)data));
  return buffer;
}

#define TRANSFERS (VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT)

/* The words are repeated until `size` bytes are full. */
static void fill(uint8_t *data, size_t size, const uint32_t *words, size_t count) {
  for (size_t n = 0; n < size; n++) data[n] = ((const uint8_t *)words)[n % (4 * count)];
}

typedef struct { VkBuffer handle, staging; size_t size; uint8_t *data; } Buffer;

/* It is in the device's own memory if there is any, as an application's would be. */
static Buffer make_buffer(VkBufferUsageFlags usage, size_t size, const uint32_t *words,
                          size_t count) {
  Buffer buffer = {.size = size};
  if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ||
      memory_type(~0u, LOCAL, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) >= 0) {
    buffer.staging = create_buffer(size, TRANSFERS, &buffer.data);
    buffer.handle = create_buffer(size, usage | TRANSFERS, NULL);
    vkCmdCopyBuffer(commands, buffer.staging, buffer.handle, 1, &(VkBufferCopy){.size = size});
  } else {
    buffer.handle = create_buffer(size, usage, &buffer.data);
  }
  fill(buffer.data, size, words, count);
  return buffer;
}

static void read_buffer(Buffer buffer) {
  VkBufferCopy whole = {.size = buffer.size};
  if (buffer.staging) vkCmdCopyBuffer(commands, buffer.handle, buffer.staging, 1, &whole);
}

/* The expected values assume that the address is a multiple of 256, that its low half is not 0,
   and that all the bytes share its high half. Twice the room always holds such a stretch. */
static Buffer make_region(VkDeviceAddress *address, size_t size, const uint32_t *words,
                          size_t count) {
  size_t room = size + 2 * 256;
  VkFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  Buffer buffer = make_buffer(usage, 2 * room, &(uint32_t){0}, 1);
  VkBufferDeviceAddressInfo info = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL,
      buffer.handle};
  VkDeviceAddress base = vkGetBufferDeviceAddress(device, &info);
  *address = base >> 32 == (base + room) >> 32 ? base : (base + room) >> 32 << 32;
  *address += 256 - *address % 256;
  buffer.data += *address - base;
  fill(buffer.data, size, words, count);
  return buffer;
}

/* Addresses differ from run to run, so one that is still in its place is expected as 0. */
static void clear_address(uint8_t *place, VkDeviceAddress address) {
  if (!memcmp(place, &address, sizeof address)) memset(place, 0, sizeof address);
}

typedef struct {
  VkImageCreateInfo info;
  VkImageSubresourceRange whole;
  VkImage handle;
  VkImageView view;
  VkBuffer staging;
  size_t texel_size;
  uint8_t *data; /* one level after another, each with all the layers */
} Image;

/* It stays in the general layout. */
static Image make_image(VkImageViewType view_type, VkImageAspectFlags aspect,
                        VkImageCreateInfo info) {
  info.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO;
  info.usage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
  VkImageFormatProperties offered;
  if (vkGetPhysicalDeviceImageFormatProperties(physical, info.format, info.imageType, info.tiling,
                                               info.usage, info.flags, &offered) != VK_SUCCESS ||
      !(offered.sampleCounts & info.samples))
    finish(CANNOT_TELL, "the device has no such image of the VkFormat %d", info.format);
  Image image = {info, {aspect, 0, info.mipLevels, 0, info.arrayLayers}};
  CHECK(vkCreateImage(device, &info, NULL, &image.handle));
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device, image.handle, &needs);
  CHECK(vkBindImageMemory(device, image.handle, allocate(needs, LOCAL, 0), 0));
  VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = image.handle,
      .viewType = view_type, .format = info.format, .subresourceRange = image.whole};
  CHECK(vkCreateImageView(device, &view, NULL, &image.view));
  VkImageMemoryBarrier change = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
      .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT, .newLayout = VK_IMAGE_LAYOUT_GENERAL,
      .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .image = image.handle, .subresourceRange = image.whole};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT,
                       0, 0, NULL, 0, NULL, 1, &change);
  return image;
}

static void copy_levels(const Image *image, int to_image) {
  VkBufferImageCopy copy = {.imageExtent = image->info.extent,
      .imageSubresource = {image->whole.aspectMask, 0, 0, image->whole.layerCount}};
  for (; copy.imageSubresource.mipLevel < image->info.mipLevels; copy.imageSubresource.mipLevel++) {
    if (to_image)
      vkCmdCopyBufferToImage(commands, image->staging, image->handle, VK_IMAGE_LAYOUT_GENERAL, 1,
                             &copy);
    else
      vkCmdCopyImageToBuffer(commands, image->handle, VK_IMAGE_LAYOUT_GENERAL, image->staging, 1,
                             &copy);
    VkExtent3D e = copy.imageExtent;
    copy.bufferOffset += image->texel_size * e.width * e.height * e.depth * image->info.arrayLayers;
    copy.imageExtent = (VkExtent3D){e.width / 2 + (e.width == 1), e.height / 2 + (e.height == 1),
                                    e.depth / 2 + (e.depth == 1)};
  }
}

static void fill_image(Image *image, size_t texels, size_t texel_size, const uint32_t *words,
                       size_t count) {
  image->texel_size = texel_size;
  image->staging = create_buffer(texels * texel_size, TRANSFERS, &image->data);
  fill(image->data, texels * texel_size, words, count);
  copy_levels(image, 1);
}

/* Nothing can be copied to a multisampled image. */
static void clear_image(const Image *image) {
  VkClearColorValue grey = {.float32 = {0.5, 0.5, 0.5, 0.5}};
  vkCmdClearColorImage(commands, image->handle, VK_IMAGE_LAYOUT_GENERAL, &grey, 1, &image->whole);
}

static void read_image(Image image) { copy_levels(&image, 0); }

static void allocate_sets(VkDescriptorSet *sets, const VkDescriptorSetLayout *layouts,
                          uint32_t count, const VkDescriptorPoolSize *sizes, uint32_t size_count) {
  VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
      .maxSets = count, .poolSizeCount = size_count, .pPoolSizes = sizes};
  VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorSetCount = count, .pSetLayouts = layouts};
  CHECK(vkCreateDescriptorPool(device, &pool, NULL, &info.descriptorPool));
  CHECK(vkAllocateDescriptorSets(device, &info, sets));
}

static void bind_buffer(VkDescriptorSet set, uint32_t binding, uint32_t element,
                        VkDescriptorType type, Buffer buffer) {
  VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, NULL, set, binding,
      element, 1, type, .pBufferInfo = &(VkDescriptorBufferInfo){buffer.handle, 0, buffer.size}};
  vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

static void bind_texels(VkDescriptorSet set, uint32_t binding, uint32_t element,
                        VkDescriptorType type, Buffer buffer, VkFormat format) {
  VkBufferViewCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
      .buffer = buffer.handle, .format = format, .range = buffer.size};
  VkBufferView view;
  CHECK(vkCreateBufferView(device, &info, NULL, &view));
  VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, NULL, set, binding,
      element, 1, type, .pTexelBufferView = &view};
  vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

static void bind_image(VkDescriptorSet set, uint32_t binding, uint32_t element,
                       VkDescriptorType type, VkImageView view, VkSampler sampler) {
  VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, NULL, set, binding,
      element, 1, type,
      .pImageInfo = &(VkDescriptorImageInfo){sampler, view, VK_IMAGE_LAYOUT_GENERAL}};
  vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

static void begin_render_pass(VkRenderPass pass, VkExtent2D size, const VkImageView *views,
                              uint32_t count) {
  VkFramebufferCreateInfo framebuffer = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, NULL, 0, pass,
      count, views, size.width, size.height, 1};
  VkRenderPassBeginInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, .renderPass = pass,
      .renderArea.extent = size};
  if (vkCreateFramebuffer(device, &framebuffer, NULL, &info.framebuffer) != VK_SUCCESS)
    finish(CANNOT_TELL, "the framebuffer cannot be created");
  vkCmdBeginRenderPass(commands, &info, VK_SUBPASS_CONTENTS_INLINE);
}

/* Vulkan cannot be asked which invocations a subgroup holds, so each has reported its place. */
static void confirm_subgroups(const uint8_t *data, uint32_t invocations, uint32_t size) {
  const struct { uint32_t size, count, id, lane; } *own = (const void *)data;
  for (uint32_t n = 0; n < invocations; n++)
    if (own[n].size != size || own[n].count > (invocations + size - 1) / size ||
        own[n].id != n / size || own[n].lane != n % size)
      finish(CANNOT_TELL, "the subgroups are not runs of %u consecutive invocations", size);
}

static struct { unsigned compared, wrong; } tally;

/* Counts a value, and returns whether to print it. */
static int note(int is_wrong) {
  tally.compared++;
  return is_wrong && ++tally.wrong <= 20;
}

static _Noreturn void conclude(void) {
  finish(tally.wrong ? FAILED : PASSED, "%u of %u values are wrong", tally.wrong, tally.compared);
}

static uint64_t integer_at(const uint8_t *place, int bits, int is_signed) {
  uint64_t value = 0, sign = (uint64_t)is_signed << (bits - 1);
  memcpy(&value, place, bits / 8);
  return (value ^ sign) - sign;
}

static double float_at(const uint8_t *place, int bits) {
  union { float single; double wide; uint16_t half; } value;
  memcpy(&value, place, bits / 8);
  if (bits > 16) return bits == 32 ? value.single : value.wide;
  int exponent = value.half >> 10 & 31, fraction = value.half & 1023;
  double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
  return (value.half >> 15 ? -1 : 1) * (exponent < 31 ? size : fraction ? NAN : INFINITY);
}

enum { UNSIGNED, SIGNED };

/* The value at a byte offset, how far it may be off, and how many `more` follow at a `stride`. */
typedef struct { size_t offset; uint64_t value, error; size_t more, stride; } Integer;

static void expect_integers(const char *name, const uint8_t *data, int bits, int is_signed,
                            const Integer *row, size_t count) {
  for (; count--; row++)
    for (size_t n = 0, at = row->offset; n <= row->more; n++, at += row->stride) {
      uint64_t actual = integer_at(data + at, bits, is_signed);
      int is_less = is_signed ? (int64_t)actual < (int64_t)row->value : actual < row->value;
      if (note((is_less ? row->value - actual : actual - row->value) > row->error))
        printf(is_signed ? "%s, byte %zu: expected %lld, got %lld\n"
                         : "%s, byte %zu: expected %llu, got %llu\n",
               name, at, (long long)row->value, (long long)actual);
    }
}

/* The value at a byte offset, how far it may be off, and how many `more` follow at a `stride`. */
typedef struct { size_t offset; double value, error; size_t more, stride; int keeps_sign; } Float;

static void expect_floats(const char *name, const uint8_t *data, int bits, const Float *row,
                          size_t count) {
  for (; count--; row++)
    for (size_t n = 0, at = row->offset; n <= row->more; n++, at += row->stride) {
      double actual = float_at(data + at, bits), value = row->value;
      int is_right = actual == value ? !row->keeps_sign || !signbit(actual) == !signbit(value)
                     : isnan(value)  ? isnan(actual)
                                     : fabs(actual - value) <= row->error;
      if (note(!is_right))
        printf("%s, byte %zu: expected %.9g (within %.3g), got %.9g\n", name, at, value, row->error,
               actual);
    }
}

/* Where `count` values are in the original's output and in the variant's. */
typedef struct { size_t original, variant, count, stride; } Span;

/* A field is `width` bits of an integer, from the bit `shift` up. */
static void compare_fields(const char *name, const uint8_t *original, const uint8_t *variant,
                           int bits, int is_signed, int shift, int width, uint64_t steps,
                           Span span) {
  uint64_t mask = width == bits ? ~0ull : (1ull << width) - 1;
  for (size_t at = 0; span.count--; at += span.stride) {
    uint64_t a = integer_at(original + span.original + at, bits, is_signed) >> shift & mask;
    uint64_t b = integer_at(variant + span.variant + at, bits, is_signed) >> shift & mask;
    if (note(a - b > steps && b - a > steps))
      printf("%s, byte %zu: expected the original's %lld, got %lld\n", name, span.variant + at,
             (long long)a, (long long)b);
  }
}

static void compare_floats(const char *name, const uint8_t *original, const uint8_t *variant,
                           int bits, double tolerance, Span span) {
  for (size_t at = 0; span.count--; at += span.stride) {
    double a = float_at(original + span.original + at, bits);
    double b = float_at(variant + span.variant + at, bits);
    double error = fabs(a - b) / fmax(1, fmax(fabs(a), fabs(b)));
    if (note(!(a == b || (isnan(a) && isnan(b)) || error <= tolerance)))
      printf("%s, byte %zu: expected the original's %.9g, got %.9g\n", name, span.variant + at,
             a, b);
  }
}

/* Each of the `channels` of an RGBA8 pixel may be off by `steps`, and `excused` pixels by more. */
static void compare_pixels(const char *name, const uint8_t *original, const uint8_t *variant,
                           size_t count, int channels, int steps, size_t excused) {
  for (size_t n = 0, differing = 0; n < count; n++) {
    const uint8_t *a = original + 4 * n, *b = variant + 4 * n;
    int differs = 0;
    for (int c = 0; c < 4; c++) differs |= channels >> c & 1 && abs(a[c] - b[c]) > steps;
    if (note(differs && ++differing > excused))
      printf("%s, pixel %zu: expected the original's %d %d %d %d, got %d %d %d %d\n", name, n,
             a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]);
  }
}
