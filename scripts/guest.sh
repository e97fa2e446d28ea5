#!/usr/bin/env bash
# Tests provisioning and the lab on Debian's own kernel, without Vagrant or a box.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
. "$root/scripts/environment.sh"

state=${TCPLAB_GUEST:-/var/tmp/tcplab-guest}
system=$state/system
synced=$state/synced

usage() {
    cat <<END
Usage: sudo scripts/guest.sh build           make a clean Debian 12 system with debootstrap
       sudo scripts/guest.sh provision       copy the checkout and run scripts/provision.sh on that system
       sudo scripts/guest.sh run COMMAND...  boot it in qemu and run COMMAND as the user "student"

The guest has no network. COMMAND starts in /vagrant, which is $synced on this machine:
a copy of the checkout that each step brings up to date. The exit status is COMMAND's.

  TCPLAB_GUEST          where the system is kept (default: /var/tmp/tcplab-guest)
  TCPLAB_GUEST_SECONDS  when to give up on a guest (default: 1800)
  TCPLAB_GUEST_CLOCK    "counted" (default): one instruction takes one nanosecond of the guest's time, so
                        links keep time however slow the emulation is; "real": this machine's clock;
                        "kvm": this machine's clock and processor
END
}

# inside COMMAND...: runs as root in the system, on this machine's kernel, whose settings stay read-only.
# pivot_root takes the place of chroot, under which no user namespace can be made.
inside() {
    cp --dereference /etc/resolv.conf /etc/hosts "$system/etc/"
    # Behind a proxy that signs for other hosts, pip needs this machine's certificates.
    cp "${PIP_CERT:-/etc/ssl/certs/ca-certificates.crt}" "$system/etc/host-certificates.crt"
    unshare --mount --pid --fork --kill-child bash -euc '
        mount --bind "$1" "$1" && cd "$1"
        mount --bind "$2" vagrant && mount --rbind /dev dev && mount --rbind /sys sys
        mount -t proc proc proc && mount --bind -o ro proc/sys proc/sys
        shift 2
        pivot_root . mnt && umount --lazy /mnt
        exec env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 \
            MODPROBE_OPTIONS=--dry-run DEBIAN_FRONTEND=noninteractive \
            PIP_CERT=/etc/host-certificates.crt NUMBA_CPU_NAME=generic "$@"
    ' inside "$system" "$synced" "$@"
}

# once STEP: an interrupted build goes on where it stopped.
once() {
    [ -e "$state/done-$1" ] && return
    "$1"
    touch "$state/done-$1"
}

bootstrap() {
    say "installing Debian 12 in $system"
    rm -rf --one-file-system "$system"
    debootstrap --variant=minbase bookworm "$system" >"$state/debootstrap.log"
    mkdir -p "$system/vagrant" "$system/etc/initramfs-tools/conf.d"
    echo force-unsafe-io >"$system/etc/dpkg/dpkg.cfg.d/throw-away"
    inside useradd --create-home --shell /bin/bash student
    # Each boot gets a fresh disk, and compiling again in an emulated processor would take minutes.
    ln -s /vagrant/.guest-cache "$system/home/student/.cache"
}

add_kernel() {
    say "installing Debian's kernel"
    printf 'MODULES=list\nCOMPRESS=gzip\n' >"$system/etc/initramfs-tools/conf.d/guest"
    inside apt-get update -qq
    inside apt-get install -y -qq --no-install-recommends initramfs-tools systemd-sysv >/dev/null
    printf '%s\n' virtio_pci virtio_blk ext4 crc32c_generic >"$system/etc/initramfs-tools/modules"
    inside apt-get install -y -qq --no-install-recommends linux-image-amd64 >/dev/null
    inside apt-get clean
    echo "synced /vagrant 9p trans=virtio,version=9p2000.L,msize=524288,cache=mmap 0 0" >"$system/etc/fstab"
}

copy_checkout() {
    git -C "$root" ls-files -z --cached --others --exclude-standard |
        tar -C "$root" --null --files-from=- --ignore-failed-read --format=posix -c | tar -C "$synced" -x
    chown -R --reference="$system/home/student" "$synced"
}

# NUMBA_CPU_NAME=generic lets the guest's processor use what provisioning compiled on this one.
write_job() {
    printf '%q ' "$@" >"$system/etc/job.sh"
    cat >"$system/etc/systemd/system/job.service" <<END
[Unit]
Requires=vagrant.mount
After=vagrant.mount
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
Type=oneshot
User=student
PAMName=login
WorkingDirectory=/vagrant
Environment=NUMBA_CPU_NAME=generic LANG=C.UTF-8
ExecStart=/bin/bash -c 'bash --login /etc/job.sh 2>&1 | cat >>.guest-output; echo \$\${PIPESTATUS[0]} >.guest-status'
END
}

boot() {
    local machine
    case ${TCPLAB_GUEST_CLOCK:-counted} in
        counted) machine=(-accel tcg -cpu Nehalem -icount "shift=0,sleep=off") ;;
        real) machine=(-accel tcg -cpu Nehalem -smp 2) ;;
        kvm) machine=(-accel kvm -cpu host -smp 2) ;;
        *) usage >&2 && exit 2 ;;
    esac
    rm -f "$state/disk" "$synced/.guest-status"
    mke2fs -q -t ext4 -O ^has_journal -d "$system" "$state/disk" 6G >/dev/null
    install -m 666 /dev/null "$synced/.guest-output"
    timeout --foreground "${TCPLAB_GUEST_SECONDS:-1800}" qemu-system-x86_64 "${machine[@]}" -m 4G \
        -nodefaults -nic none -display none -no-reboot -serial "file:$state/console.log" \
        -kernel "$system/vmlinuz" -initrd "$system/initrd.img" \
        -append "root=/dev/vda rw console=ttyS0 panic=-1 mitigations=off systemd.unit=job.service" \
        -drive "file=$state/disk,format=raw,if=virtio,cache=unsafe" \
        -virtfs "local,path=$synced,mount_tag=synced,security_model=passthrough" </dev/null &
    tail --lines=+1 --follow --pid=$! "$synced/.guest-output"
    [ -s "$synced/.guest-status" ] || { say "the guest did not finish; see $state/console.log" && exit 1; }
    exit "$(cat "$synced/.guest-status")"
}

case ${1:-}:$# in
    build:1 | provision:1) ;;
    run:1) usage >&2 && exit 2 ;;
    run:*) ;;
    -h:1 | --help:1) usage && exit ;;
    *) usage >&2 && exit 2 ;;
esac
[ "$(id -u)" = 0 ] || { say "this needs root: sudo $0 $*" && exit 2; }
need_programs debootstrap:debootstrap qemu-system-x86_64:qemu-system-x86 mke2fs:e2fsprogs git:git
mkdir -p "$synced/.guest-cache"
[ -O "$state" ] || { say "$state belongs to someone else; set TCPLAB_GUEST to another folder" && exit 2; }
exec 7>"$state/lock"
flock --nonblock 7 || { say "another guest is using $state" && exit 1; }

once bootstrap
once add_kernel
[ "$1" != build ] || exit 0
copy_checkout
if [ "$1" = provision ] || [ ! -x "$system/usr/local/bin/tcplab" ]; then
    say "provisioning may not touch this machine's kernel, so modules and labs fail now, and work after a boot"
    inside bash /vagrant/scripts/provision.sh --user student
fi
if [ "$1" = run ]; then
    write_job "${@:2}"
    boot
fi
