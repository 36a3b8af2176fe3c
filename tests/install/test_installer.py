"""The real scripts and the real uv, on tiny packages from indexes that the tests serve on loopback."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGING = ROOT / "packaging"
PINS = dict(re.findall(r"^(\S+)==(\S+)", (PACKAGING / "constraints.txt").read_text(), re.MULTILINE))
LIBRARIES = dict(re.findall(r'^(lib\S+) ([^\s"]+)', (PACKAGING / "setup.sh").read_text(), re.MULTILINE))

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("uv"), reason="needs Linux and uv"
)


def write_wheel(folder, name, version, requires=(), files=()):
    info = f"{name}-{version}.dist-info"
    metadata = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {need}" for need in requires)]
    contents = dict(files) | {
        f"{info}/METADATA": "\n".join(["Metadata-Version: 2.1", *metadata]),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
        f"{info}/RECORD": "",
    }
    contents[f"{info}/RECORD"] = "\n".join(f"{file},," for file in contents)
    (folder / name).mkdir(parents=True)
    path = folder / name / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for file, text in contents.items():
            wheel.writestr(file, text)
    return path


class Machine:
    """A user with an awkward home, and a system whose facts the test sets."""

    def __init__(self, folder, url):
        self.home, self.tools = folder / 'a user $5 "home"', folder / "tools"
        self.data = self.home / ".local/share"
        self.home.mkdir()
        self.tools.mkdir()
        self.url, self.apt_log = url, folder / "apt.log"
        self.environment = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([str(self.tools), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "UV_NO_CONFIG": "1",
            "UV_PYTHON_DOWNLOADS": "never",
            "UV_DEFAULT_INDEX": f"{url}/pypi",
            "PINLEAF_TORCH_INDEX": f"{url}/cpu",
        }
        self.tool("apt-get", f'echo "$@" >>{shlex.quote(str(self.apt_log))}')
        self.tool("sudo", '[ "$1" != -n ] || shift; exec "$@"')
        self.tool("fc-list", "echo A font")
        self.has_libraries(LIBRARIES)
        for name in ("torch", "torchvision"):
            write_wheel(folder / "pypi", name, PINS[name], ["cudalibs"])
            write_wheel(folder / "cpu", name, f"{PINS[name]}+cpu")
        write_wheel(folder / "pypi", "cudalibs", "1")
        files = {
            "tiny.py": "import sys\ndef main(): print(sys.argv[1:])",
            "pinleaf-1.dist-info/entry_points.txt": "[console_scripts]\npinleaf = tiny:main",
        }
        needs = [f"{name}=={PINS[name]}" for name in ("torch", "torchvision")]
        self.wheel = write_wheel(folder / "built", "pinleaf", "1", needs, files)

    def tool(self, name, script):
        (self.tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.tools / name).chmod(0o755)

    def has_libraries(self, names):
        self.tool("ldconfig", f"printf '%s (libc6)\\n' {' '.join(names)}")

    def run(self, *command, succeeds=True):
        done = subprocess.run(
            command,
            env=self.environment,
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert (done.returncode == 0) == succeeds, done.stderr
        return done.stdout + done.stderr

    def install(self):
        return self.run(PACKAGING / "install", os.path.relpath(self.wheel, self.home))

    def packages(self):
        return {path.stem for path in self.data.glob("pinleaf-program/lib/*/site-packages/*.dist-info")}


@pytest.fixture
def machine(tmp_path):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield Machine(tmp_path, f"http://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()
            thread.join()


def test_install_upgrade_and_uninstall_keep_the_index_until_asked(machine):
    index = machine.data / "pinleaf"
    index.mkdir(parents=True)
    (index / "settings.json").write_text("{}")
    machine.install()
    assert "['menu-entry']" in machine.install()
    assert machine.packages() == {
        "pinleaf-1",
        *(f"{name}-{PINS[name]}+cpu" for name in ("torch", "torchvision")),
    }
    assert not machine.apt_log.exists()
    assert machine.run(machine.home / ".local/bin/pinleaf", "two words") == "['two words']\n"

    machine.environment["PYTHONPATH"] = str(ROOT)
    machine.run(sys.executable, "-m", "desktop.launch", "menu-entry")
    assert (machine.data / "applications/pinleaf.desktop").exists()
    machine.run(machine.data / "pinleaf-program/uninstall")
    left = [path for path in (machine.home / ".local").rglob("*") if not path.is_dir()]
    assert left == [index / "settings.json"]
    assert "Usage" in machine.run(PACKAGING / "uninstall", "--prune", succeeds=False)
    machine.environment["PINLEAF_HOME"] = str(machine.home)
    machine.run(PACKAGING / "uninstall", "--purge")
    assert not index.exists()
    assert machine.home.exists()


def test_a_machine_with_an_nvidia_driver_gets_cuda(machine):
    machine.has_libraries([*LIBRARIES, "libcuda.so.1"])
    machine.install()
    assert "cudalibs-1" in machine.packages()


def test_pypi_serves_when_the_cpu_index_does_not(machine):
    machine.environment["PINLEAF_TORCH_INDEX"] = f"{machine.url}/gone"
    assert "out of reach" in machine.install()
    assert f"torch-{PINS['torch']}" in machine.packages()


def test_only_missing_system_libraries_are_asked_for(machine):
    machine.has_libraries(LIBRARIES.keys() - {"libxcb-cursor.so.0", "libEGL.so.1"})
    machine.install()
    assert machine.apt_log.read_text().endswith("--no-install-recommends libegl1 libxcb-cursor0\n")


def test_another_program_called_pinleaf_is_left_alone(machine):
    other = machine.home / ".local/bin/pinleaf"
    other.parent.mkdir(parents=True)
    other.write_text("mine")
    assert "left alone" in machine.install()
    machine.run(PACKAGING / "uninstall")
    assert other.read_text() == "mine"


def test_a_source_that_is_not_there_installs_nothing(machine):
    assert "There is no absent.whl" in machine.run(PACKAGING / "install", "absent.whl", succeeds=False)
    assert list(machine.home.iterdir()) == []
