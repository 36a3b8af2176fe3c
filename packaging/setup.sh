# shellcheck shell=bash
# Installs what is missing and removes nothing. Sourced by start, check, install and bundle.
# macOS has bash 3.2, so nothing newer is used.

packaging=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
checkout=$(dirname "$packaging")
UV_RELEASE=0.14.0
# uv trusts only its own list of certificates unless told otherwise.
export UV_SYSTEM_CERTS=1

# What Qt loads on X11 and Wayland, each with its Debian package.
QT_LIBRARIES="
libEGL.so.1 libegl1
libGL.so.1 libgl1
libX11-xcb.so.1 libx11-xcb1
libbrotlidec.so.1 libbrotli1
libdbus-1.so.3 libdbus-1-3
libfontconfig.so.1 libfontconfig1
libglib-2.0.so.0 libglib2.0-0
libgssapi_krb5.so.2 libgssapi-krb5-2
libwayland-client.so.0 libwayland-client0
libwayland-cursor.so.0 libwayland-cursor0
libxcb-cursor.so.0 libxcb-cursor0
libxcb-icccm.so.4 libxcb-icccm4
libxcb-image.so.0 libxcb-image0
libxcb-keysyms.so.1 libxcb-keysyms1
libxcb-randr.so.0 libxcb-randr0
libxcb-render-util.so.0 libxcb-render-util0
libxcb-shape.so.0 libxcb-shape0
libxcb-shm.so.0 libxcb-shm0
libxcb-sync.so.1 libxcb-sync1
libxcb-util.so.1 libxcb-util1
libxcb-xfixes.so.0 libxcb-xfixes0
libxcb-xkb.so.1 libxcb-xkb1
libxkbcommon-x11.so.0 libxkbcommon-x11-0"

say() { printf '%s\n' "$*" >&2; }
fail() { say "$@"; exit 1; }
has() { command -v "$1" >/dev/null; }
on_linux() { [ "$(uname -s)" = Linux ]; }
shared_libraries() { PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null || true; }

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif [ -t 0 ]; then
        sudo "$@"
    else
        sudo -n "$@"
    fi
}

# A failure is only reported: the command line needs none of these, and a desktop may need only some.
install_debian_packages() {
    say "Installing system packages: $*"
    if has apt-get; then
        as_root apt-get update -qq || true
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" && return
    fi
    say "They could not be installed. If Pinleaf does not start, install them, or your system's equivalents."
}

# Arguments: further commands or files that are needed, each as COMMAND:PACKAGE.
prepare_system() {
    on_linux || return 0
    local missing=() present library package need
    present=$(shared_libraries)
    while read -r library package; do
        [[ $present == *"$library "* ]] || missing+=("$package")
    done <<<"${QT_LIBRARIES#?}"
    for need in python3:python3 fc-list:fontconfig "$@"; do
        has "${need%:*}" || [ -f "${need%:*}" ] || missing+=("${need#*:}")
    done
    [ -n "$(fc-list 2>/dev/null)" ] || missing+=(fonts-dejavu-core)
    if ! uv_is_recent && ! python3 -c 'import ensurepip' 2>/dev/null; then
        missing+=(python3-venv ca-certificates)
    fi
    [ ${#missing[@]} = 0 ] || install_debian_packages "${missing[@]}"
}

uv_is_recent() { [[ $(uv help pip install 2>/dev/null) == *--system-certs* ]]; }

# Makes the environment in folder $1, with a uv of its own from PyPI if the system has no recent one.
prepare_environment() {
    environment=$1
    [ -x "$environment/uv/bin/uv" ] || uv_is_recent || {
        say "Installing uv"
        python3 -m venv "$environment/uv"
        "$environment/uv/bin/python" -m pip install --quiet --disable-pip-version-check "uv==$UV_RELEASE"
        # Only uv belongs on the PATH, not the Python that fetched it.
        find "$environment/uv/bin" ! -name uv ! -type d -delete
    }
    PATH=$environment/uv/bin:$PATH
    [ -x "$environment/bin/python" ] || uv venv --quiet --no-project --allow-existing "$environment" \
        --python "$(sed -n 's/^requires-python = "\(.*\)"/\1/p' "$checkout/pyproject.toml")"
}

# uv splits the paths of constraint files at spaces, so the file is named from its own folder.
# Compiling now spares the first start, and every start where Python may not write bytecode.
install_pinned() {
    uv pip install --directory "$packaging" --python "$environment/bin/python" --constraints constraints.txt \
        --excludes unused.txt --compile-bytecode "$@"
}

# On Linux, PyPI's torch brings about 3 GB of CUDA libraries, which only an NVIDIA card can use.
prefer_cpu_torch() {
    local index=${PINLEAF_TORCH_INDEX-https://download.pytorch.org/whl/cpu}
    if ! on_linux || [ -z "$index" ] || [[ $(shared_libraries) == *libcuda.so* ]] ||
        uv pip show --quiet --python "$environment/bin/python" torch >/dev/null 2>&1; then
        return
    fi
    say "No NVIDIA driver found: installing the CPU build of torch"
    UV_HTTP_RETRIES=1 install_pinned --no-deps --default-index "$index" torch torchvision ||
        say "The CPU build is out of reach. Taking PyPI's, which is larger and runs on the CPU too."
}

# Sets up .venv in the checkout. Arguments go to `uv pip install`.
prepare_checkout() {
    prepare_environment "$checkout/.venv"
    prefer_cpu_torch
    install_pinned --editable "$checkout" "$@"
    "$environment/bin/python" -m compileall -q "$checkout/retrieval" "$checkout/desktop"
    requirements_digest >"$environment/prepared"
}

requirements_digest() { cksum "$checkout/pyproject.toml" "$packaging/constraints.txt"; }

# uv would ask PyPI even when nothing is missing.
checkout_is_prepared() { [ "$(cat "$checkout/.venv/prepared" 2>/dev/null)" = "$(requirements_digest)" ]; }
