tests:
  serves files:
    given:
      manifest: |
        include 'website'
        website::site { 'a.example.com': }
    declared:
      file['/var/www/a.example.com']: { ensure: directory }
    order:
      - package['nginx'] -> file['/etc/nginx/conf.d/a.example.com.conf'] ~> service['nginx']

  passes requests on:
    given:
      manifest: |
        include 'website'
        website::site { 'a.example.com': upstream => '127.0.0.1:3000' }
    not_declared: file['/var/www/a.example.com']
    files:
      /etc/nginx/conf.d/a.example.com.conf:
        contains: proxy_pass http://127.0.0.1:3000;
        lacks: root
