"""Regenerate spirv_execution's registry.json from the Vulkan API Registry.

micromamba create -p /tmp/vulkan -c conda-forge libvulkan-headers=1.4.341
uv run scripts/generate_vulkan_registry.py /tmp/vulkan/share/vulkan/registry/vk.xml
"""

import argparse
import json
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

TABLE = Path(__file__).resolve().parent.parent / "reducer/spirv_execution/vulkan/registry.json"
MINOR_VERSIONS = (1, 2, 3)  # Those that the child may ask for.

_FIRST_EXTENSION_VALUE = 1_000_000_000
_VALUES_PER_EXTENSION = 1000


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
        types = root.findall("types/type[@category='struct']")
        self.aliases = {t.attrib["name"]: t.attrib["alias"] for t in types if "alias" in t.attrib}
        self.structs = {t.attrib["name"]: t for t in types}

    def version(self) -> str:
        defines = (
            "".join(each.itertext())
            for each in self.root.iterfind("types/type[name='VK_HEADER_VERSION']")
            if each.get("api", "vulkan") != "vulkansc"
        )
        return f"{self.versions[-1].attrib['number']}.{next(defines).split()[-1]}"

    def structure_types(self) -> dict[str, int]:
        values = {}
        for owner in (*self.versions, *self.extensions.values()):
            for enum in owner.iterfind("require/enum[@extends='VkStructureType'][@offset]"):
                number = int(enum.get("extnumber") or owner.attrib["number"])
                first = _FIRST_EXTENSION_VALUE + (number - 1) * _VALUES_PER_EXTENSION
                values[enum.attrib["name"]] = first + int(enum.attrib["offset"])
            for enum in owner.iterfind("require/enum[@extends='VkStructureType'][@value]"):
                values[enum.attrib["name"]] = int(enum.attrib["value"])
        return values

    def providers(self) -> dict[str, list[str]]:
        """The versions and then the device extensions that bring each struct."""
        found: dict[str, list[str]] = {}
        owners = [(f"VK_VERSION_{v.attrib['number'].replace('.', '_')}", v) for v in self.versions]
        owners += [(name, e) for name, e in self.extensions.items() if e.get("type") == "device"]
        for name, owner in owners:
            for required in owner.iterfind("require/type"):
                struct = self.aliases.get(required.attrib["name"], required.attrib["name"])
                found.setdefault(struct, []).append(name)
        return found

    def feature_structs(self) -> dict[str, dict[str, Any]]:
        """Every struct of features. Those of whole versions come first, then the most standard."""
        values, providers = self.structure_types(), self.providers()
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
    table = build_table(Registry(ElementTree.parse(parser.parse_args().registry).getroot()))
    TABLE.write_text(json.dumps(table, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
