"""Writing Fossilize archives as its layer does, without the code under test."""

import base64
import copy
import json
import struct
import zlib

from tests.support.glsl import compile_glsl

HEADER = b"\x81FOSSILIZEDB\0\0\0\x06"
NULL = "0" * 16
TAGS = {
    **{"samplers": 1, "setLayouts": 2, "pipelineLayouts": 3, "shaderModules": 4},
    **{"renderPasses": 5, "renderPasses2": 5, "graphicsPipelines": 6, "computePipelines": 7},
    "raytracingPipelines": 9,
}
BITS = dict(
    zip(
        [
            "vert",
            "tesc",
            "tese",
            "geom",
            "frag",
            "comp",
            "task",
            "mesh",
            "rgen",
            "rahit",
            "rchit",
            "rmiss",
        ],
        (1 << n for n in range(12)),
        strict=True,
    )
)
UNUSED = 2**32 - 1
LIBRARY = 0x800
SOURCES = {
    "vert": """layout(location = 0) in vec3 place; layout(location = 1) in ivec2 keys;
        layout(binding = 0) uniform U { mat4 view; };
        layout(location = 0) out vec3 colour; layout(location = 1) flat out int key;
        void main() { gl_Position = view * vec4(place, 1);
            colour = place; key = keys.x ^ keys.y; }""",
    "frag": """layout(location = 0) in vec3 colour; layout(location = 1) flat in int key;
        layout(binding = 1) uniform sampler2D image;
        layout(push_constant) uniform P { float fade; };
        layout(constant_id = 3) const int COUNT = 1; layout(location = 0) out vec4 result;
        void main() { result = texture(image, colour.xy) * fade + float(key % COUNT); }""",
    "comp": "layout(binding = 2) buffer B { int n; }; void main() { n = n >> 1; }",
}
_RAYS = "#extension GL_EXT_ray_tracing : require\n"
_PAYLOAD = f"{_RAYS}layout(location = 0) rayPayloadInEXT int n;"
SOURCES |= {
    "rgen": f"""{_RAYS}layout(binding = 2) buffer B {{ uint n; }};
        void main() {{ n = gl_LaunchIDEXT.x; }}""",
    "rmiss": f"{_PAYLOAD} void main() {{ n = n * 3; }}",
    "rchit": f"{_PAYLOAD} void main() {{ n = n ^ gl_PrimitiveID; }}",
}
_MESH = "#extension GL_EXT_mesh_shader : require\nstruct T { int n[2]; }; taskPayloadSharedEXT T t;"
SOURCES |= {
    "tesc": """layout(vertices = 4) out; layout(location = 0) in vec3 given[];
        layout(location = 0) out vec3 place[]; layout(location = 1) patch out ivec2 keys;
        void main() { place[gl_InvocationID] = given[0];
            keys = ivec2(1); gl_TessLevelOuter[0] = 2; }""",
    "tese": """layout(quads) in; layout(location = 0) in vec3 place[];
        layout(location = 1) patch in ivec2 keys; layout(location = 0) out vec3 colour;
        void main() { colour = place[1] * keys.x; gl_Position = vec4(gl_TessCoord, 1); }""",
    "geom": """layout(lines_adjacency) in; layout(line_strip, max_vertices = 2) out;
        layout(location = 0) in Given { vec3 colour; uint n; } given[];
        layout(location = 2) out uint n;
        void main() { n = given[3].n; gl_Position = gl_in[0].gl_Position; EmitVertex(); }""",
    "task": f"{_MESH} void main() {{ t.n[0] = 1; EmitMeshTasksEXT(1, 1, 1); }}",
    "mesh": f"""{_MESH} layout(triangles, max_vertices = 3, max_primitives = 1) out;
        layout(location = 0) out vec3 colour[];
        void main() {{ SetMeshOutputsEXT(3, 1); colour[0] = vec3(t.n[1]); }}""",
}


def zeros(names):
    return dict.fromkeys(names.split(), 0)


_STENCIL = zeros("compareOp writeMask reference compareMask passOp failOp depthFailOp")
_BLENDING = zeros("srcAlphaBlendFactor dstAlphaBlendFactor alphaBlendOp colorBlendOp")
VERTEX_INPUT = {
    "vertexInputState": {
        "flags": 0,
        "attributes": [
            {"location": 0, "binding": 0, "offset": 0, "format": 106},
            {"location": 1, "binding": 0, "offset": 12, "format": 102},
        ],
        "bindings": [{"binding": 0, "stride": 20, "inputRate": 0}],
    },
    "inputAssemblyState": {"flags": 0, "topology": 4, "primitiveRestartEnable": 1},
}
RASTERIZATION = {
    "viewportState": {
        **{"flags": 0, "viewportCount": 1, "scissorCount": 1},
        "scissors": [{"x": 0, "y": 0, "width": 8, "height": 8}],
    },
    "dynamicState": {"flags": 0, "dynamicState": [0, 2]},
    "rasterizationState": {"cullMode": 2, "frontFace": 1, "lineWidth": 0.0, "depthClampEnable": 1}
    | zeros("flags depthBiasConstantFactor depthBiasSlopeFactor depthBiasClamp depthBiasEnable")
    | zeros("polygonMode rasterizerDiscardEnable"),
}
SAMPLES = {
    "multisampleState": {"rasterizationSamples": 1, "sampleMask": [1]}
    | zeros("flags sampleShadingEnable minSampleShading alphaToOneEnable alphaToCoverageEnable")
}
DEPTH = {
    "depthStencilState": {"depthTestEnable": 1, "front": _STENCIL, "back": _STENCIL}
    | zeros("flags stencilTestEnable maxDepthBounds minDepthBounds depthBoundsTestEnable")
    | zeros("depthWriteEnable depthCompareOp")
}
OUTPUT = {
    "colorBlendState": {
        **zeros("flags logicOp logicOpEnable"),
        "blendConstants": [0.0] * 4,
        "attachments": [
            _BLENDING
            | {"blendEnable": 1, "srcColorBlendFactor": 6, "dstColorBlendFactor": 7}
            | {"colorWriteMask": 15}
        ],
    }
}
RENDERING = {"sType": 1000044002, "colorAttachmentFormats": [44]} | zeros(
    "depthAttachmentFormat stencilAttachmentFormat viewMask"
)


def module(suffix, source=None):
    source = source or SOURCES[suffix]
    version = "vulkan1.2" if suffix.startswith("r") or suffix in ("task", "mesh") else "vulkan1.1"
    return compile_glsl(suffix, f"#version 460\n{source}", version)


def varints(code):
    data = bytearray()
    for (word,) in struct.iter_unpack("<I", code):
        while word > 0x7F:
            data.append(word & 0x7F | 0x80)
            word >>= 7
        data.append(word)
    return bytes(data)


def entry(tag, name, payload, deflates=True, size=None):
    stored = zlib.compress(payload) if deflates else payload
    sizes = struct.pack("<4I", len(stored), 1 + deflates, zlib.crc32(stored), size or len(payload))
    return f"{tag:024x}{name}".encode() + sizes + stored


class Recording:
    """Each method records an object, and returns its hash."""

    def __init__(self, deflates=True):
        about = {"applicationName": "A game", "applicationVersion": 1, "engineVersion": 0}
        application = {
            "applicationInfo": about | {"apiVersion": 4206592},
            "physicalDeviceFeatures": {"robustBufferAccess": 1},
        }
        self._deflates = deflates
        self.entries = [entry(0, "a" * 16, json.dumps({"version": 6} | application).encode())]
        self.layout = self._layout()

    def data(self):
        return HEADER + b"".join(self.entries)

    def add(self, section, state, rest=b""):
        name = f"{0xABC000 + len(self.entries):016x}"
        text = json.dumps({"version": 6, section: {name: state}}).encode()
        link = json.dumps({"version": 6, "link": {"hash": name}}).encode()
        self.entries.append(entry(8, name, link, deflates=False))
        self.entries.append(entry(TAGS[section], name, text + rest, self._deflates))
        return name

    def stage(self, suffix, source=None):
        packed = varints(code := module(suffix, source))
        state = {"varintOffset": 0, "varintSize": len(packed), "codeSize": len(code), "flags": 0}
        name = self.add("shaderModules", state, b"\0" + packed)
        stage = {"flags": 0, "name": "main", "stage": BITS[suffix], "module": name}
        if suffix == "frag":
            entries = [{"constantID": 3, "offset": 0, "size": 4}]
            data = base64.b64encode(struct.pack("<i", 5)).decode()
            stage["specializationInfo"] = {"dataSize": 4, "data": data, "mapEntries": entries}
        return stage

    def pipeline(self, section, **state):
        common = {"flags": 0, "basePipelineHandle": NULL, "basePipelineIndex": -1}
        return self.add(section, copy.deepcopy(common | {"layout": self.layout} | state))

    def compute(self, source=None, **state):
        return self.pipeline("computePipelines", stage=self.stage("comp", source), **state)

    def graphics(self, *stages, **state):
        stages = list(stages) or [self.stage("vert"), self.stage("frag")]
        whole = VERTEX_INPUT | RASTERIZATION | SAMPLES | DEPTH | OUTPUT
        if "renderPass" not in state:
            whole |= {"renderPass": self.render_pass(), "subpass": 1}
        return self.pipeline(
            "graphicsPipelines", **{"subpass": 0, **whole, "stages": stages} | state
        )

    def rendering(self):
        return self.graphics(renderPass=NULL, pNext=[RENDERING])

    def linked(self):
        parts = {
            1: VERTEX_INPUT | {"layout": NULL},
            2: RASTERIZATION | {"stages": [self.stage("vert")]},
            4: DEPTH | SAMPLES | {"stages": [self.stage("frag")]},
            8: OUTPUT | SAMPLES | {"layout": NULL},
        }
        unnamed = {"renderPass": NULL, "subpass": 0}
        libraries = [
            self.pipeline(
                "graphicsPipelines",
                **unnamed | state,
                flags=LIBRARY,
                pNext=[{"sType": 1000320002, "flags": part}, *[RENDERING] * (part == 8)],
            )
            for part, state in parts.items()
        ]
        chain = [{"sType": 1000290000, "libraries": libraries}]
        return self.pipeline("graphicsPipelines", **unnamed, pNext=chain)

    def ray_tracing(self):
        """Its hit group and its miss shader come from a library."""
        unused = dict.fromkeys(
            ("generalShader", "closestHitShader", "anyHitShader", "intersectionShader"), UNUSED
        )
        general = unused | {"type": 0, "generalShader": 0}
        sizes = {"maxPipelineRayPayloadSize": 4, "maxPipelineRayHitAttributeSize": 8}
        shared = {"maxPipelineRayRecursionDepth": 1, "libraryInterface": sizes}
        library = self.pipeline(
            "raytracingPipelines",
            **shared,
            flags=LIBRARY,
            stages=[self.stage("rmiss"), self.stage("rchit")],
            groups=[general, unused | {"type": 1, "closestHitShader": 1}],
        )
        return self.pipeline(
            "raytracingPipelines",
            **shared,
            stages=[self.stage("rgen")],
            groups=[general],
            libraryInfo={"libraries": [library]},
        )

    def render_pass(self):
        """The second subpass has the colour and the depths."""
        plain = zeros("flags initialLayout storeOp stencilLoadOp stencilStoreOp")
        plain |= {"loadOp": 1, "samples": 1, "stencilLoadOp": 2}
        formats = ((37, 2), (44, 1000001002), (126, 3))
        attachments = [plain | {"format": n, "finalLayout": layout} for n, layout in formats]
        subpasses = [
            zeros("flags pipelineBindPoint")
            | {"colorAttachments": [{"attachment": n, "layout": 2}]}
            for n in range(2)
        ]
        subpasses[1]["depthStencilAttachment"] = {"attachment": 2, "layout": 3}
        state = {"flags": 0, "attachments": attachments, "subpasses": subpasses}
        return self.add("renderPasses", state)

    def _layout(self):
        sampler = zeros("flags minFilter magFilter maxAnisotropy compareOp anisotropyEnable minLod")
        sampler |= zeros("mipmapMode addressModeU addressModeV addressModeW borderColor maxLod")
        sampler |= zeros("unnormalizedCoordinates compareEnable mipLodBias")
        bindings = [
            {"binding": n, "descriptorType": kind, "descriptorCount": 1, "stageFlags": 0x7FFFFFFF}
            for n, kind in enumerate((8, 1, 7))
        ]
        bindings[1]["immutableSamplers"] = [self.add("samplers", sampler)]
        sets = [self.add("setLayouts", {"flags": 0, "bindings": bindings})]
        ranges = [{"stageFlags": BITS["frag"], "offset": 0, "size": 4}]
        return self.add(
            "pipelineLayouts", {"flags": 0, "setLayouts": sets, "pushConstantRanges": ranges}
        )
