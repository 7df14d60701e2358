"""Regenerate spirv_execution's registry.json and structs.json from the Vulkan API Registry.

micromamba create -p /tmp/vulkan -c conda-forge libvulkan-headers=1.4.341
uv run scripts/generate_vulkan_registry.py /tmp/vulkan/share/vulkan/registry/vk.xml
"""

import argparse
import json
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

TABLE = Path(__file__).resolve().parent.parent / "reducer/spirv_execution/vulkan/registry.json"
STRUCTS = TABLE.parent.parent / "pipelines/structs.json"
MINOR_VERSIONS = (1, 2, 3)  # Those that the child may ask for.

_FIRST_EXTENSION_VALUE = 1_000_000_000
_VALUES_PER_EXTENSION = 1000
_CREATED = (
    *("Sampler", "DescriptorSetLayout", "PipelineLayout", "ShaderModule", "RenderPass"),
    *("ComputePipeline", "GraphicsPipeline"),
)
_CREATE_INFOS = (
    *(f"Vk{each}CreateInfo" for each in _CREATED),
    *("VkRenderPassCreateInfo2", "VkRayTracingPipelineCreateInfoKHR"),
)
_SCALARS = {
    **{each: each for each in ("uint16_t", "uint32_t", "int32_t", "uint64_t", "size_t", "float")},
    **dict.fromkeys(("VkBool32", "VkSampleMask"), "uint32_t"),
    **{"char": "char", "void": "void", "VkDeviceSize": "uint64_t"},
}


class Registry:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.extensions = {
            each.attrib["name"]: each
            for each in root.iterfind("extensions/extension")
            if "vulkan" in each.attrib["supported"].split(",")
        }
        self.versions = [
            each for each in root.iterfind("feature") if "vulkan" in each.attrib["api"].split(",")
        ]
        self.types = {t.get("name") or t.findtext("name", ""): t for t in _own(root, "types/type")}
        self.aliases = {name: t.attrib["alias"] for name, t in self.types.items() if t.get("alias")}
        self.structs = {n: t for n, t in self.types.items() if t.get("category") == "struct"}

    def version(self) -> str:
        defines = (
            "".join(each.itertext())
            for each in self.root.iterfind("types/type[name='VK_HEADER_VERSION']")
            if each.get("api", "vulkan") != "vulkansc"
        )
        return f"{self.versions[-1].attrib['number']}.{next(defines).split()[-1]}"

    @cached_property
    def owners(self) -> list[tuple[str, Element]]:
        """The versions and then the device extensions, with their names."""
        owners = [(f"VK_VERSION_{v.attrib['number'].replace('.', '_')}", v) for v in self.versions]
        return owners + [(n, e) for n, e in self.extensions.items() if e.get("type") == "device"]

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The value of each enumerant, by all its names."""
        values, aliases = {}, {}
        for owner in (
            *self.root.iterfind("enums[@type]"),
            *self.versions,
            *self.extensions.values(),
        ):
            for enum in owner.iter("enum"):
                name = enum.attrib["name"]
                if "offset" in enum.attrib:
                    number = int(enum.get("extnumber") or owner.attrib["number"])
                    first = _FIRST_EXTENSION_VALUE + (number - 1) * _VALUES_PER_EXTENSION
                    values[name] = first + int(enum.attrib["offset"])
                elif "bitpos" in enum.attrib:
                    values[name] = 1 << int(enum.attrib["bitpos"])
                elif re.fullmatch(r"\d+|0x\w+", enum.get("value", "")):
                    values[name] = int(enum.attrib["value"], 0)
                elif "alias" in enum.attrib:
                    aliases[name] = enum.attrib["alias"]
        for _ in range(2):  # An alias may name an alias.
            values |= {name: values[other] for name, other in aliases.items() if other in values}
        return values

    def providers(self) -> dict[str, list[str]]:
        """The versions and then the device extensions that bring each type."""
        found: dict[str, list[str]] = {}
        for name, owner in self.owners:
            for required in owner.iterfind("require/type"):
                struct = self.aliases.get(required.attrib["name"], required.attrib["name"])
                found.setdefault(struct, []).append(name)
        return found

    def enumerants(self, enum: str) -> dict[int, list[str]]:
        """For each value of a type, its name and then what brings it, if the type does not."""
        own = self.root.iterfind(f"enums[@name='{enum}']/enum")
        found = {self.numbers[each.attrib["name"]]: [each.attrib["name"]] for each in [*own][::-1]}
        with_type = set(found)
        for name, owner in self.owners:
            for each in owner.iterfind(f"require/enum[@extends='{enum}']"):
                number = self.numbers.get(each.attrib["name"])
                if number is not None and number not in with_type:
                    entry = found.setdefault(number, [each.attrib["name"]])
                    entry += [name] * (name not in entry)
        return dict(sorted(found.items()))

    def feature_structs(self) -> dict[str, dict[str, Any]]:
        """Every struct of features. Those of whole versions come first, then the most standard."""
        values, providers = self.numbers, self.providers()
        core = [m.findtext("name") for m in self.structs["VkPhysicalDeviceFeatures"].iter("member")]
        table: dict[str, dict[str, Any]] = {
            "VkPhysicalDeviceFeatures": {
                "type": values["VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2"],
                "from": ["VK_VERSION_1_0"],
                "features": core,
            }
        }
        for name in sorted(self.structs, key=rank):
            struct = self.structs[name]
            if "VkPhysicalDeviceFeatures2" in struct.get("structextends", "") and name in providers:
                kind, _, *members = struct.iter("member")
                if all(member.findtext("type") == "VkBool32" for member in members):
                    table[name] = {
                        "type": values[kind.attrib["values"]],
                        "from": list(dict.fromkeys(providers[name])),
                        "features": [member.findtext("name") for member in members],
                    }
        return table

    def dependencies(self, name: str, minor: int) -> set[str] | None:
        """The fewest device extensions that provide `name`, or None if it needs a later Vulkan."""
        if name.startswith("VK_VERSION_"):
            return set() if int(name[-1]) <= minor else None
        extension = self.extensions.get(name)
        if extension is None:
            return None
        promoted = extension.get("promotedto", "")
        if promoted.startswith("VK_VERSION_") and int(promoted[-1]) <= minor:
            return set()
        needed = self.needed_by(name, minor)
        return None if needed is None or extension.get("type") != "device" else {name} | needed

    def needed_by(self, name: str, minor: int) -> set[str] | None:
        tokens = re.findall(r"[\w:]+|\S", self.extensions[name].get("depends", "VK_VERSION_1_0"))
        return self._expression(tokens, minor)

    def _expression(self, tokens: list[str], minor: int) -> set[str] | None:
        """`+` is "and" and `,` is "or". They bind equally, from the left."""
        left = self._operand(tokens, minor)
        while tokens and (operator := tokens.pop(0)) != ")":
            right = self._operand(tokens, minor)
            if operator == ",":
                left = min(
                    (each for each in (left, right) if each is not None), key=len, default=None
                )
            else:
                left = None if left is None or right is None else left | right
        return left

    def _operand(self, tokens: list[str], minor: int) -> set[str] | None:
        token = tokens.pop(0)
        return self._expression(tokens, minor) if token == "(" else self.dependencies(token, minor)


def _own(parent: Element, path: str) -> Iterator[Element]:
    """Those that are not for Vulkan SC alone."""
    return (e for e in parent.iterfind(path) if "vulkan" in e.get("api", "vulkan").split(","))


class StructTable:
    """The structs that describe a pipeline, and the enums and flags in them."""

    def __init__(self, registry: Registry) -> None:
        self.structs: dict[str, dict[str, Any]] = {}
        self.enums: dict[str, dict[str, Any]] = {}
        self._registry, self._providers = registry, registry.providers()
        for name in _CREATE_INFOS:
            self._add(name)

    def _add(self, name: str) -> None:
        if name in self.structs:
            return
        registry, members = self._registry, list(_own(self._registry.structs[name], "member"))
        entry = self.structs[name] = {"from": list(dict.fromkeys(self._providers[name]))}
        if kind := members[0].get("values"):
            entry["type"], members = [registry.numbers[kind], kind], members[2:]
        described = [self._member(each) for each in members]
        entry["members"] = described if all(described) else None
        entry["chained"] = [
            other
            for other, struct in registry.structs.items()
            if name
            in (registry.aliases.get(n, n) for n in struct.get("structextends", "").split(","))
            and other in self._providers
        ]
        for other in entry["chained"]:
            self._add(other)

    def _member(self, member: Element) -> list[Any] | None:
        """Its name, its type, "*" or the length of an array or 0, and the member that counts it.

        None for what no recording holds, such as a place for the driver to write to.
        """
        declared, text = member.findtext("type", ""), "".join(member.itertext())
        name, kind = member.findtext("name"), self._registry.aliases.get(declared, declared)
        if kind == "VkClearColorValue":
            return [name, "uint32_t", 4, None]
        length = re.search(r"\[(\d+)\]", text)
        stars = re.sub(r"(?<=\w)\s.*", "", member[0].tail or "").count("*")
        if stars > 1 or (stars and "const" not in text) or not (kind := self._type(kind)):
            return None
        counter = member.get("len", "")
        shape = "*" if stars else int(length[1]) if length else 0
        return [name, kind, shape, counter if re.fullmatch(r"\w+", counter) else None]

    def _type(self, name: str) -> str:
        declared = self._registry.types[name]
        match declared.get("category"):
            case "struct":
                self._add(name)
                return name if self.structs[name].get("members", True) else ""
            case "handle":
                return name
            case "enum" | "bitmask" as category:
                bits = declared.get("requires") or declared.get("bitvalues") or name
                self.enums[name] = {
                    "is_mask": category == "bitmask" or "FlagBits" in name,
                    "is_wide": declared.findtext("type") == "VkFlags64",
                    "values": self._registry.enumerants(bits),
                }
                return name
        return _SCALARS.get(name, "")


def rank(struct: str) -> int:
    patterns = (r"Vulkan1\dFeatures$", "Features$", "KHR$", "EXT$", "")
    return next(n for n, pattern in enumerate(patterns) if re.search(pattern, struct))


def rename_clashes(structs: dict[str, dict[str, Any]]) -> dict[tuple[str, str], str]:
    """Add a suffix to a feature's name if a more standard struct has that name too."""
    names, taken = {}, set()
    for struct, entry in structs.items():
        suffix = re.sub(".*[^A-Z]", "", struct)
        for name in entry["features"]:
            names[struct, name] = name + suffix if name in taken else name
        taken.update(entry["features"])
        entry["features"] = [names[struct, name] for name in entry["features"]]
    return names


def build_table(registry: Registry) -> dict[str, Any]:
    structs = registry.feature_structs()
    features = rename_clashes(structs)

    def alternative(enable: Element) -> str:
        if struct := enable.get("struct"):
            return features[registry.aliases.get(struct, struct), enable.attrib["feature"]]
        if value := enable.get("value"):
            return enable.attrib["member"] if value == "VK_TRUE" else value
        return enable.get("version") or enable.attrib["extension"]

    def alternatives(path: str) -> dict[str, list[str]]:
        owners = registry.root.iterfind(path)
        return {e.attrib["name"]: list(dict.fromkeys(map(alternative, e))) for e in owners}

    dependencies = {
        name: [sorted(registry.needed_by(name, minor) or ()) for minor in MINOR_VERSIONS]
        for name, extension in registry.extensions.items()
        if extension.get("type") == "device"
    }
    return {
        "version": registry.version(),
        "capabilities": alternatives("spirvcapabilities/spirvcapability"),
        "extensions": alternatives("spirvextensions/spirvextension"),
        "structs": structs,
        "dependencies": {name: lists for name, lists in dependencies.items() if any(lists)},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registry", type=Path, help="vk.xml")
    registry = Registry(ElementTree.parse(parser.parse_args().registry).getroot())
    types = StructTable(registry)
    tables = {
        TABLE: build_table(registry),
        STRUCTS: {"structs": types.structs, "enums": types.enums},
    }
    for path, table in tables.items():
        path.write_text(json.dumps(table, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
