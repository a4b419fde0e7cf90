# The first process of a throwaway host, in namespaces of its own.
# Arguments: the host's name, then pairs of a mount option (ro or rw) and a directory to share.
set -eu
read -r outer_pid _ < /proc/self/stat
hostname "$1"
shift

mount -t tmpfs tmpfs /run
root=/run/root
mkdir /run/upper /run/work $root
mount -t overlay overlay -o lowerdir=/,upperdir=/run/upper,workdir=/run/work $root

# Of the kernel's settings, only the network's belong to this host alone.
mount -t proc proc $root/proc
mount --bind $root/proc/sys/net $root/proc/sys/net
mount --rbind $root/proc/sys $root/proc/sys
mount -o remount,bind,ro $root/proc/sys
mount -t sysfs -o ro sysfs $root/sys
mount -t tmpfs -o mode=755 tmpfs $root/run
mount -t tmpfs -o mode=755 tmpfs $root/dev
mkdir -m 1777 $root/run/lock $root/dev/shm
mkdir $root/dev/pts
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

# A bare server: daemons start when installed, and apt knows no repository.
rm -rf /usr/sbin/policy-rc.d /etc/mosa /var/lib/mosa
rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/* /var/lib/apt/lists/*
printf '127.0.0.1 localhost\n127.0.1.1 %s\n' "$(hostname)" > /etc/hosts
ip link set lo up

# Until its input closes, the shell reaps orphans. When it ends, the kernel ends all else and drops the mounts.
echo "$outer_pid"
read -r _ || true
