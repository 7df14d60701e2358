import shlex
import subprocess
from pathlib import Path

import pytest

from spirv_reducer.results.privacy import Redactor, from_home, without_folders
from tests.support.checks import write_script
from tests.support.commands import shrink
from tests.support.triage import write_compiler, write_words

pytestmark = pytest.mark.usefixtures("scratch")

HIDDEN = {
    "KEY=abc123 tool {}": "KEY=$KEY tool {}",
    "A=x1 b=y2 tool": "A=$A b=$b tool",
    "env WHO='a b' tool": "env WHO=$WHO tool",
    'export WHO="a b"c; tool': "export WHO=$WHO; tool",
    "sh -c 'ID=s3 tool' && N=777 tool": "sh -c 'ID=$ID tool' && N=$N tool",
    "ssh box HOST_ID=s3 tool": "ssh box HOST_ID=$HOST_ID tool",
    "tool --api-token=s3": "tool --api-token=$API_TOKEN",
    "MESA_TOKEN=s3 tool": "MESA_TOKEN=$MESA_TOKEN tool",
}
KEPT = [
    "RADV_DEBUG=llvm,nocache tool",
    "VERBOSE=1 tool --level=high -DN=300",
    'out=$(mktemp); OTHER="$out" tool',
    "dd if=module.spv of=copy.spv",
]


@pytest.mark.parametrize("command", HIDDEN)
def test_a_value_gives_way_to_its_variable(command):
    assert Redactor(command)(command) == HIDDEN[command]


@pytest.mark.parametrize("command", KEPT)
def test_what_a_reader_needs_stays(command):
    assert Redactor(command)(command) == command


def test_a_value_is_found_inside_a_quoted_command_and_where_a_tool_prints_it():
    command = shlex.join(["shrink", "--run", "PASS='open sesame' tool {}"])
    redact = Redactor(command)
    assert shlex.split(redact(command)) == ["shrink", "--run", "PASS=$PASS tool {}"]
    assert redact("bad password: open sesame.") == "bad password: HIDDEN."


def test_folders_go_even_if_their_names_have_spaces_and_quotes():
    tool = Path("tool").absolute()
    assert without_folders(f"{tool} -o /no/such/out.spv >/dev/null") == "tool -o out.spv >/dev/null"
    assert without_folders(shlex.join(["--run", shlex.quote(str(tool))])).count("HOME") == 0
    assert (
        without_folders("a/b https://example.org/x/y 1 / 2") == "a/b https://example.org/x/y 1 / 2"
    )


@pytest.mark.parametrize("home", ["/home/ann", "/home/ann lee"])
def test_a_command_without_the_home_folder_still_finds_it(monkeypatch, home):
    monkeypatch.setenv("HOME", home)
    command = from_home(shlex.join(["echo", f"--device={home}/icd.json"]))
    assert "ann" not in command
    assert subprocess.check_output(command, shell=True, text=True) == f"--device={home}/icd.json\n"


def test_no_file_for_sharing_has_a_secret_and_the_index_has_no_folder():
    write_compiler('ACCESS_TOKEN=t0ps3cret; echo "licence $LICENCE" >&2')
    write_words("in/a", "oops")
    write_words("in/harmless")
    command = "LICENCE=abc123 ./compiler.sh {}"
    output = Path("out").absolute()
    assert shrink("triage", "in", "-o", output, "--run", command, "--no-validate").status == 0
    indexes = [output / "index.md", output / "index.html"]
    reports = [output / "cases/a" / name for name in ("report.md", "report.html", "reproduce.sh")]
    for path in (*indexes, *reports):
        assert "abc123" not in path.read_text(), path
        assert "t0ps3cret" not in path.read_text(), path
    assert not any(Path.cwd().parent.name in path.read_text() for path in indexes)
    write_script(Path("again.sh"), "LICENCE=mine sh out/cases/a/reproduce.sh")
    again = subprocess.run(["./again.sh"], capture_output=True, text=True)
    assert "licence mine\nerror: oops" in again.stderr
