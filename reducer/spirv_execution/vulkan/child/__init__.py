"""The code that talks to the driver. It imports little, since each check starts it afresh.

Vulkan objects are used once, and released when the process exits. The bindings copy structs by
value, so a struct with pointers in it is kept in a variable for as long as a copy is in use.
"""
