"""What a sampler does, with the error that Vulkan allows. Coordinates repeat."""
