"""What `spirv-cross --reflect` says of a module, without its names and ids."""

import json
import subprocess
import tempfile


def reflection(binary):
    with tempfile.NamedTemporaryFile() as file:
        file.write(binary)
        file.flush()
        ran = subprocess.run(
            ["spirv-cross", file.name, "--reflect"], capture_output=True, check=True
        )
    said = json.loads(ran.stdout)
    types = said.pop("types", {})
    spec_ids = {
        each["variable_id"]: each["id"] for each in said.get("specialization_constants", ())
    }

    def plain(value, outer=()):
        if isinstance(value, list):
            return [plain(each, outer) for each in value]
        if not isinstance(value, dict):
            return value
        found = {k: plain(v, outer) for k, v in value.items() if k not in ("name", "variable_id")}
        if (name := value.get("type")) in types:
            found["type"] = (
                outer.index(name) if name in outer else plain(types[name], (*outer, name))
            )
        if "array" in value:  # A length that is not a literal is given as an id.
            lengths = zip(value["array"], value["array_size_is_literal"], strict=True)
            found["array"] = [n if is_literal else [spec_ids.get(n)] for n, is_literal in lengths]
        return found

    entry_points = said.pop("entryPoints")
    return {"entryPoints": entry_points} | {
        kind: sorted(json.dumps(each) for each in plain(listed)) for kind, listed in said.items()
    }
