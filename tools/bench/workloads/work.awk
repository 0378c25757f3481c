# Appends to the strings of a large table.
BEGIN {
  for (round = 0; round < 4; round++)
    for (i = 0; i < 400000; i++) text["key" i] = text["key" i] "abcdefgh" i
  print length(text)
}
