const PATH_FIELDS = ["exists", "type", "mode", "owner", "group", "uid", "gid", "target"];

/** The kinds that a policy may give to `probe()`, and the fields that a host observes of each. */
export const PROBE_FIELDS: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    command: ["succeeds"],
    path: PATH_FIELDS,
    file: [...PATH_FIELDS, "content"],
    line: ["present", "others"],
    unmanaged: ["files"],
    deb: ["installed", "present", "purged", "version", "held"],
    deb_update: ["latest"],
    apt_index: ["fresh"],
    rpm: ["installed", "present", "epoch", "version", "release"],
    rpm_update: ["latest"],
    service: ["state", "enabled", "static"],
    user: ["exists", "uid", "gid", "group", "groups", "home", "shell", "comment"],
    group: ["exists", "gid"],
    password: ["content"],
    ssh_keys: ["keys", "protected"],
    sysctl: ["value"],
    checksum: ["sha256"],
    git: ["exists", "repository", "revision", "modified"],
    archive: ["unpacked", "sha256"],
  }),
);
