domain: staging.example.com

people:
  dev: { groups: [admins] }

base:
  packages: !append [strace]
