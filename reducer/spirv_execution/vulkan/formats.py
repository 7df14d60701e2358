"""The formats that a create info names, and what a device must allow for each."""

from collections.abc import Iterator

from spirv_execution.pipelines.structs import Struct


def formats_in(info: Struct) -> Iterator[tuple[int, str]]:
    """Each format's number, with the name of the feature that it needs."""
    return ((number, use) for number, use in _named(info) if number)


def _named(info: Struct) -> Iterator[tuple[int, str]]:
    values = info.members
    attachments = [each.members.get("format", 0) for each in values.get("pAttachments", ())]
    for _, subpass in values.get("pSubpasses", ()):
        for key, use in (
            ("pColorAttachments", "COLOR"),
            ("pDepthStencilAttachment", "DEPTH_STENCIL"),
        ):
            for _, reference in subpass.get(key, ()):
                for number in attachments[reference.get("attachment", 0) :][:1]:
                    yield number, f"{use}_ATTACHMENT"
    for _, vertex_input in values.get("pVertexInputState", ()):
        for _, attribute in vertex_input.get("pVertexAttributeDescriptions", ()):
            yield attribute.get("format", 0), "VERTEX_BUFFER"
    for _, chained in values.get("pNext", ()):
        for number in chained.get("pColorAttachmentFormats", ()):
            yield number, "COLOR_ATTACHMENT"
        for key in ("depthAttachmentFormat", "stencilAttachmentFormat"):
            yield chained.get(key, 0), "DEPTH_STENCIL_ATTACHMENT"
