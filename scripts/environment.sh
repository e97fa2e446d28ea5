# Shared by ./tcplab and ./check: makes the virtual environment and installs what is missing.
# The caller sets $root to the checkout.

venv=${TCPLAB_VENV:-$root/.venv}

say() { echo "tcplab: $*" >&2; }

# install_packages DEBIAN-PACKAGE...
install_packages() {
    local as_root=()
    if ! command -v apt-get >/dev/null; then
        say "please install these packages, then try again: $*"
        exit 1
    fi
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    say "installing system packages: $*"
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# need_programs PROGRAM:DEBIAN-PACKAGE...
need_programs() {
    local pair missing=()
    for pair in "$@"; do
        PATH=$PATH:/usr/sbin:/sbin command -v "${pair%%:*}" >/dev/null || missing+=("${pair##*:}")
    done
    [ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"
}

# Debian and Ubuntu ship BBR as a module, which nothing inside a lab has the right to load.
need_bbr() {
    local as_root=() modprobe
    grep -qw bbr /proc/sys/net/ipv4/tcp_available_congestion_control && return
    modprobe=$(PATH=$PATH:/usr/sbin:/sbin command -v modprobe) || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    say "loading the kernel's BBR module"
    "${as_root[@]}" "$modprobe" tcp_bbr >&2 || true
}

make_venv() {
    need_programs python3:python3
    if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        say "Python 3.11 or later is needed, and python3 is $(python3 --version)"
        exit 1
    fi
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
    say "making a virtual environment in $venv"
    python3 -m venv "$venv"
}

# need_python NAME PIP-ARGUMENT...: installs once, and again whenever pyproject.toml changes.
need_python() {
    local done_file=$venv/installed-$1
    shift
    [ "$done_file" -nt "$root/pyproject.toml" ] && return
    [ -x "$venv/bin/pip" ] || make_venv
    say "installing Python packages, which takes a minute or two the first time"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
    touch "$done_file"
}
