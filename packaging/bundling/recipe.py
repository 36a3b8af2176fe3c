"""What a bundle holds on each system. Patterns are `fnmatch`'s, so a star also crosses folders."""
# ruff: noqa: SIM905

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

PACKAGING = Path(__file__).parents[1]
CHECKOUT = PACKAGING.parent
PINS = dict(re.findall(r"(?m)^(\S+)==(\S+)", (PACKAGING / "constraints.txt").read_text()))
PYTHON = "3.11"


@dataclass(frozen=True)
class Target:
    conda_platform: str
    oldest_system: dict[str, str]
    """As variables for micromamba and uv, so that the build machine's own version does not count."""
    wheel_platform: str
    conda: Sequence[str] = (f"python={PYTHON}",)
    not_from_pypi: Sequence[str] = ()
    spare: Sequence[str] = ()
    """Packages with the libraries that Qt expects of a desktop. See desktop/spare.py."""
    python: str = "bin/python3"
    site_packages: str = f"lib/python{PYTHON}/site-packages"
    launcher: str = "pinleaf"
    suffix: str = "tar.zst"


_DESKTOP = """
    dbus fontconfig fonts-conda-forge libegl libgl libglib libxkbcommon wayland xcb-util-cursor xcb-util-keysyms
    xcb-util-wm zstd
""".split()
TARGETS = {
    "linux-x86_64": Target(
        "linux-64",
        {"CONDA_OVERRIDE_GLIBC": "2.34"},
        "x86_64-manylinux_2_34",
        # PyPI's torch is for CUDA here. MKL is the BLAS that it has too.
        conda=(
            f"python={PYTHON}",
            f"pytorch={PINS['torch']}=cpu_mkl*",
            f"torchvision={PINS['torchvision']}=cpu*",
        ),
        not_from_pypi=("torch", "torchvision", "triton", "nvidia-*", "cuda-*"),
        spare=_DESKTOP,
    ),
    "macos-arm64": Target(
        "osx-arm64",
        {"CONDA_OVERRIDE_OSX": "15.0", "MACOSX_DEPLOYMENT_TARGET": "15.0"},
        "aarch64-apple-darwin",
    ),
    "windows-x86_64": Target(
        "win-64",
        {"CONDA_OVERRIDE_WIN": "10"},
        "x86_64-pc-windows-msvc",
        python="python.exe",
        site_packages="Lib/site-packages",
        launcher="pinleaf.cmd",
        suffix="zip",
    ),
}

# torch has its own oneDNN, and calls MKL directly.
UNUSED_CONDA = {
    "ld_impl_linux-64",
    "libblas",
    "libcblas",
    "ncurses",
    "onednn",
    "readline",
    "tbb",
    "tk",
    "tzdata",
}

# Python, and the libraries of conda-forge. MKL keeps its kernels for AVX2 and AVX-512, and the one for any CPU.
LEFT_OUT = """
    bin/* Scripts/* compiler_compat/* conda-meta/* etc/* include/* libs/* man/* share/* x86_64-conda-*
    *__pycache__* *.a *.bak *.c *.cpp *.h *.hpp *.pxd *.pyx lib/cmake/* lib/pkgconfig/*
    [lL]ib*/ensurepip/* [lL]ib*/idlelib/* [lL]ib*/lib2to3/* [lL]ib*/tkinter/* [lL]ib*/turtledemo/*
    lib/python3.??/config-* lib/python3.1 lib/libpython*.so* lib/libarcher* lib/libompd* lib/libprotoc*
    */lib-dynload/_curses* */lib-dynload/_tkinter* */lib-dynload/readline*
    lib/libmkl_*ilp64* lib/libmkl_blacs* lib/libmkl_cdft* lib/libmkl_gf* lib/libmkl_scalapack* lib/libmkl_tbb*
    lib/libmkl_intel_thread* lib/libmkl_rt* lib/libmkl_sequential* lib/libmkl_*avx10* lib/libmkl_*mc3*
""".split()
KEPT = "bin/python3 bin/python3.?? bin/torch_shm_manager".split()

STRIPPED = """
    bin/python3.?? lib/libstdc++.so* lib/libtorch_*.so */gensim/*.so */numkong/*.so */pycld2/*.so */pyclipper/*.so
""".split()
"""On Linux, the binaries with many megabytes of symbols for a debugger."""

# Within site-packages
PACKAGES_LEFT_OUT = """
    gensim/test/* numpy/*/tests/* onnx/backend/* onnxruntime/capi/libonnxruntime.so* onnxruntime/transformers/*
    networkx/*/tests/* pymupdf/layout/* pymupdf/mupdf-devel/* scipy/*/tests/* sympy/*/tests/* torch/include
    torch/include/* torch/share torch/share/* transformers/models/*/modular_*
    PySide6/Qt/* PySide6/Qt*.abi3.so PySide6/*.pyi PySide6/assistant PySide6/designer PySide6/linguist PySide6/lrelease
    PySide6/lupdate PySide6/*qml* PySide6/doc/* PySide6/glue/* PySide6/scripts/* PySide6/typesystems/*
""".split()
_QT_MODULES = "Core DBus Gui Svg Test Widgets".split()
_QT_PLUGINS = """
    iconengines/* imageformats/libq[!p]* platforminputcontexts/lib[ci]* platforms/libqcocoa* platforms/libqoffscreen*
    platforms/libqwayland* platforms/libqxcb* platformthemes/* styles/* wayland-decoration-client/*
    wayland-shell-integration/libxdg-shell*
""".split()
PACKAGES_KEPT = [
    *(f"PySide6/Qt{module}.abi3.so" for module in _QT_MODULES),
    *(f"PySide6/Qt/lib/Qt{module}.framework/*" for module in _QT_MODULES),
    *(f"PySide6/Qt/lib/libQt6{module}.*" for module in (*_QT_MODULES, "WaylandClient", "XcbQpa")),
    "PySide6/Qt/lib/libicu*",
    *(f"PySide6/Qt/plugins/{plugin}" for plugin in _QT_PLUGINS),
]
