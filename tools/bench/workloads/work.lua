-- Replaces the rows of a large table again and again, for the collector to free.
local rows = {}
for round = 1, 6 do
  for i = 1, 200000 do rows[i] = {i, i .. "x", {round}} end
end
print(#rows)
