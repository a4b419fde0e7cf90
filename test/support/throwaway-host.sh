# Makes a throwaway host, as the first process of new namespaces, and holds it until its input closes. When it ends,
# the kernel ends every other process and drops the mounts. It prints the id of the host's first process at each boot.
# Arguments: the init system (none or systemd), the capabilities that systemd loses, the host's name, and then pairs of
# a mount option (ro or rw) and a directory to share.
set -eu
init=$1 capabilities=$2 name=$3
shift 3
export root=/run/root

make_root() {
  mount -t tmpfs tmpfs /run
  mkdir /run/upper /run/work $root
  mount -t overlay overlay -o lowerdir=/,upperdir=/run/upper,workdir=/run/work $root

  # A bare server: daemons start when installed, and apt knows no repository.
  chroot $root bash -eu << END
rm -rf /usr/sbin/policy-rc.d /etc/mosa /var/lib/mosa
rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/* /var/lib/apt/lists/*
printf '127.0.0.1 localhost\n127.0.1.1 %s\n' "\$(hostname)" > /etc/hosts
END
}

# Mounts what a boot provides and the shared directories, and makes the overlay this process's root.
enter_root() {
  read -r outer_pid _ < /proc/self/stat

  # Of the kernel's settings, only the network's belong to this host alone.
  mount -t proc proc $root/proc
  mount --bind $root/proc/sys/net $root/proc/sys/net
  mount --rbind $root/proc/sys $root/proc/sys
  mount -o remount,bind,ro $root/proc/sys
  mount -t sysfs -o ro sysfs $root/sys
  mount -t tmpfs -o mode=755 tmpfs $root/run
  mount -t tmpfs -o mode=755 tmpfs $root/dev
  mkdir -m 1777 $root/run/lock $root/dev/shm
  mkdir $root/dev/pts $root/run/written
  # All that was ever written on this host, for tests of what a step leaves alone.
  mount --bind -o ro /run/upper $root/run/written
  mount -t devpts -o newinstance,ptmxmode=666 devpts $root/dev/pts
  cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/fd /dev/std* $root/dev
  ln -s pts/ptmx $root/dev/ptmx

  while [ $# -gt 0 ]; do
    mkdir -p "$root$2"
    mount --bind -o "$1" "$2" "$root$2"
    shift 2
  done

  cd $root
  pivot_root . mnt
  umount -l /mnt
  cd /
}

# The shell itself is the host's first process, and reaps orphans.
run_without_init() {
  enter_root "$@"
  echo "$outer_pid"
  read -r _ || true
}

# Nothing that the machine has enabled starts, nothing empties a shared directory in /tmp, and nothing sets up the kernel.
configure_systemd() {
  chroot $root bash -eu << 'END'
rm -rf /etc/systemd/system/* /etc/fstab /etc/hostname /etc/machine-id /var/log/journal/*
shopt -s nullglob
for link in /etc/rc?.d/S*; do mv "$link" "${link/.d\/S/.d/K}"; done
ln -sf /dev/null /etc/tmpfiles.d/tmp.conf
for unit in console-getty systemd-binfmt systemd-sysctl; do ln -s /dev/null /etc/systemd/system/$unit.service; done
hostname > /etc/hostname
END
  tr -d - < /proc/sys/kernel/random/uuid > $root/etc/machine-id
}

# Runs in the process, mount and cgroup namespaces of one boot. Arguments: the capabilities, then the directories.
boot_systemd() {
  enter_root "${@:2}"
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
  # Programs recognize a reboot by this id, and the kernel's own stays the same.
  cat /proc/sys/kernel/random/uuid > /run/boot_id
  mount --bind -o ro /run/boot_id /proc/sys/kernel/random/boot_id
  echo "$outer_pid"
  exec setpriv --bounding-set="$1" env -i container=other /lib/systemd/systemd --unit=multi-user.target > /dev/null
}

# Cgroups outlive their namespaces, so they have to be removed.
remove_cgroup() {
  [ -d "$cgroup" ] || return 0
  until grep -q 'populated 0' "$cgroup/cgroup.events"; do sleep 0.02; done
  find "$cgroup" -depth -type d -delete
}

# Boots again after each shutdown. If a boot fails, it ends the main shell.
keep_booting() {
  trap 'kill $$' EXIT
  while true; do
    (
      echo 0 > "$cgroup/cgroup.procs"
      exec unshare --mount --pid --cgroup --fork --kill-child bash -euc 'boot_systemd "$@"' - "$capabilities" "$@"
    )
    remove_cgroup
    mkdir "$cgroup"
  done
}

stop_systemd() {
  # If the test has died, nobody reads stderr, and the shell's notice of a killed job would end it with SIGPIPE.
  trap '' PIPE TERM
  kill -KILL %1 2> /dev/null || true
  wait
  remove_cgroup
}

# The shell stays outside the host, so that it can clean up.
run_with_systemd() {
  configure_systemd
  # In our cgroup namespace, this mount shows only the caller's cgroup and changes none of the machine's options.
  mkdir /run/cgroup
  mount -t cgroup2 cgroup2 /run/cgroup
  cgroup=/run/cgroup/throwaway-$(< $root/etc/machine-id)
  trap stop_systemd EXIT
  trap 'exit 1' TERM
  mkdir "$cgroup"

  export -f enter_root boot_systemd
  # With job control, one signal reaches all of the job's processes.
  set -m
  keep_booting "$@" < /dev/null &
  set +m
  read -r _ || true
}

hostname "$name"
ip link set lo up
make_root
if [ "$init" = systemd ]; then run_with_systemd "$@"; else run_without_init "$@"; fi
