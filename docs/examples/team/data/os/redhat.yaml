ssh.service: sshd
