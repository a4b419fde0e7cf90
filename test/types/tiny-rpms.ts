import type { Server } from "./server.ts";

interface TinyRpm {
  name: string;
  version?: string;
  /** More lines of its preamble. */
  tags?: string;
}

export const RPM_PROGRAMS = ["dnf", "rpmbuild", "createrepo_c"];

const specOf = ({ name, version = "1.0", tags = "" }: TinyRpm) =>
  `Name: ${name}\nVersion: ${version}\nRelease: 1\n${tags}\nSummary: test\nLicense: MIT\nBuildArch: noarch\n%description\n%files\n`;

/** Makes a host pass for Rocky Linux, with a dnf repository of packages that hold nothing. */
export async function offerRpms(server: Server, rpms: TinyRpm[]) {
  await server.host.write({
    "/etc/os-release": 'ID="rocky"\nID_LIKE="rhel fedora"\nVERSION_ID="9.4"\n',
    "/etc/dnf/vars/releasever": "9",
    "/etc/yum.repos.d/local.repo": "[local]\nname=local\nbaseurl=file:///srv/rpm\ngpgcheck=0\n",
    // Debian's rpm keeps its database in the home directory.
    "/etc/rpm/macros": "%_dbpath /var/lib/rpm\n%__os_install_post %{nil}\n",
    ...Object.fromEntries(rpms.map((rpm, index) => [`/specs/${index}.spec`, specOf(rpm)])),
  });
  // Debian's dnf-plugins-core turns on a repository of its own, which wants signatures.
  await server.sh(`
    rm -f /etc/dnf/plugins/local.conf /usr/lib/python3/dist-packages/dnf-plugins/local.py
    rpmbuild --quiet -bb --define '_rpmdir /srv/rpm' /specs/*.spec
    createrepo_c --quiet /srv/rpm`);
}
