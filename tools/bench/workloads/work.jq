# Builds records, passes them through JSON text, and groups them.
[range(60000) | {id: ., name: "user\(.)", scores: [range(5) * .], owner: {team: (. % 7), room: (. % 13)}}]
| tojson | fromjson
| group_by(.id % 100)
| map({names: map(.name) | join(","), total: map(.scores | add) | add})
| length
