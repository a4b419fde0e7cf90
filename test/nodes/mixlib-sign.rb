# Signs requests with the library that Chef's own clients use: a JSON list in, a list of headers out.
require "json"
require "openssl"
require "mixlib/authentication/signedheaderauth"

key = OpenSSL::PKey::RSA.new(ARGV[0] ? File.read(ARGV[0]) : abort("usage: mixlib-sign.rb KEY"))
signed = JSON.parse($stdin.read.force_encoding("UTF-8")).map do |request|
  headers = request.fetch("headers", {})
  signer = Mixlib::Authentication::SignedHeaderAuth.signing_object(
    http_method: request["method"], path: request["path"], body: request.fetch("body", ""),
    user_id: request["name"], timestamp: Time.now.utc.iso8601, proto_version: request["version"], headers: headers
  )
  signer.sign(key).merge(headers)
end
puts JSON.generate(signed)
