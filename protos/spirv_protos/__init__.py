"""The messages of spirv-fuzz recordings and facts, as `pb`."""

from spirv_protos import recording_pb2 as pb

__all__ = ["pb"]
