#!/usr/bin/env bash
# Makes a Debian 12+ or Ubuntu 24.04+ machine ready for tcplab: a Vagrant box, any other VM, WSL2 or a
# cloud image. It may be run again at any time, and then does only what is missing.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export TCPLAB_VENV=/opt/tcplab/venv
. "$root/scripts/environment.sh"

usage() {
    cat <<END
Usage: sudo bash scripts/provision.sh [--user NAME] [--allow-user-namespaces]

  --user NAME              who will use tcplab (default: whoever called sudo)
  --allow-user-namespaces  lift Ubuntu's AppArmor ban on user namespaces, for every program on the
                           machine; without this, labs on Ubuntu need sudo
END
}

user=${SUDO_USER:-root}
allow_namespaces=no
while [ $# -gt 0 ]; do
    case $1 in
        --user) user=${2:-} && shift ;;
        --allow-user-namespaces) allow_namespaces=yes ;;
        -h | --help) usage && exit ;;
        *) say "unknown option '$1'" && usage >&2 && exit 2 ;;
    esac
    shift || true
done
id -- "$user" >/dev/null 2>&1 || { say "there is no user '$user'; name one with --user" && exit 2; }
[ "$(id -u)" = 0 ] || { say "provisioning needs root: sudo bash $0" && exit 2; }

as_user() { runuser --user "$user" -- "$@"; }
as_user test -r "$root/pyproject.toml" || { say "$user cannot read $root; move the checkout" && exit 2; }

install_programs() {
    need_programs ip:iproute2 unshare:util-linux ping:iputils-ping iperf3:iperf3 tcpdump:tcpdump \
        tshark:tshark modprobe:kmod sysctl:procps nano:nano less:less update-ca-certificates:ca-certificates
}

# A lab's own user namespace may use a congestion control, but may not load one.
load_modules() {
    local module modules=(tcp_bbr veth tun bridge sch_fq sch_htb sch_netem)
    mkdir -p /etc/modules-load.d
    printf '%s\n' "${modules[@]}" >/etc/modules-load.d/tcplab.conf
    for module in "${modules[@]}"; do
        modprobe --quiet "$module" || say "the running kernel did not load $module"
    done
}

set_kernel_limits() {
    local settings=/etc/sysctl.d/60-tcplab.conf namespaces=/etc/sysctl.d/60-tcplab-namespaces.conf
    mkdir -p /etc/sysctl.d
    # These two cap every socket buffer that a lab asks for, and a namespace cannot raise them.
    printf 'net.core.%s = 67108864\n' rmem_max wmem_max >"$settings"
    if [ $allow_namespaces = yes ]; then
        echo "-kernel.apparmor_restrict_unprivileged_userns = 0" >"$namespaces"
        sysctl --quiet --ignore --load "$namespaces" || say "$namespaces takes effect at the next boot"
    fi
    # With the lowest real-time priority, links keep time while an editor or a browser is busy.
    mkdir -p /etc/security/limits.d
    echo "$user - rtprio 1" >"/etc/security/limits.d/tcplab-$user.conf"
    sysctl --quiet --load "$settings" 2>/dev/null || say "$settings takes effect at the next boot"
}

# The environment and the compiled code stay off the checkout, since a synced folder may allow no links.
install_tcplab() {
    need_python tcplab --editable "$root"
    cat >/opt/tcplab/environment <<END
export TCPLAB_VENV=$venv
export NUMBA_CACHE_DIR=\$HOME/.cache/tcplab/compiled
END
    cat >/usr/local/bin/tcplab <<END
#!/bin/sh
. /opt/tcplab/environment
exec $venv/bin/tcplab "\$@"
END
    chmod 755 /usr/local/bin/tcplab
    cat >/etc/profile.d/tcplab.sh <<END
. /opt/tcplab/environment
PATH=\$PATH:/usr/sbin:/sbin
END
    # The owner may then add packages, as ./check does.
    chown -R "$user:" "$venv"
}

# Takes the first lessons' steps once, so that no student waits for the compiler.
warm_up() {
    say "compiling for this machine"
    as_user bash -euc '
        PATH=/usr/local/bin:$PATH
        scratch=$(mktemp -d) && trap "rm -rf $scratch" EXIT && cd "$scratch"
        step() { tcplab "$@" >log 2>&1 || { cat log >&2 && return 1; }; }
        echo "{topology: {bottleneck: {rate: 2 Mbit/s, rtt: 50 ms}}, flows: [{name: a, duration: 1 s}]}" >first.yaml
        failed=0
        step run first.yaml -o first || failed=1
        step lesson start policing && step lesson replay policing && step plot policing/results || failed=1
        step lesson start tree && step lesson replay tree && step train tree/results -o report || failed=1
        exit $failed
    ' || say "not everything works on this machine yet; 'tcplab doctor' says what is missing"
}

umask 022
install_programs
load_modules
set_kernel_limits
install_tcplab
warm_up
as_user /usr/local/bin/tcplab --version
