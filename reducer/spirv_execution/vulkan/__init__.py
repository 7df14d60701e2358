"""Running a module on a Vulkan driver, in a child process."""
