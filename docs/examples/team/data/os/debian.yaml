ssh.service: ssh
