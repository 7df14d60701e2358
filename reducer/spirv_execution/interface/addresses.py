"""What the interpreter and the driver's process agree on about the addresses of regions."""

PUSH_CONSTANTS = "push constants"
"""Their name as a holder of addresses, and as a memory."""
ADDRESS_SIZE = 8
REGION_ALIGNMENT = 256
