"""Variables, buffers and images, and the pointers into them."""
