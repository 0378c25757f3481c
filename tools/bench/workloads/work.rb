# Fills a hash with long keys and arrays, and passes it through JSON text.
require 'json'

table = {}
3.times { 150_000.times { |i| table["key#{i}" * 8] = [i] * 30 } }
puts JSON.parse(JSON.generate(table)).size
