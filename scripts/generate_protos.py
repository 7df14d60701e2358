"""Regenerate the protobuf classes and their stubs from recording.proto."""

import argparse
import subprocess
import sys
from pathlib import Path

PROTOS = Path(__file__).resolve().parent.parent / "protos"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--into", type=Path, default=PROTOS, help="the source root to write to")
    root = parser.parse_args().into
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"--proto_path={PROTOS}"]
    outputs = [f"--python_out={root}", f"--pyi_out={root}"]
    subprocess.run([*protoc, *outputs, "spirv_protos/recording.proto"], check=True)


if __name__ == "__main__":
    main()
