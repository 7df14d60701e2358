"""The largest modules that are read. Anything beyond is rejected before work is spent on it."""

MAX_MODULE_BYTES = 64 * 2**20
# These two are the universal limits of the SPIR-V specification, section 2.17.
MAX_ID_BOUND = 4_194_303
MAX_TYPE_NESTING = 255
