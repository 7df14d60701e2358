"""Writing a driver's failure as a C program that needs only the Vulkan loader and its headers."""
