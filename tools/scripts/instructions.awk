# Sums callgrind's uncompressed dumps into one row, for each message. With profile=1, by function too.
function provider(object) { return object ~ /libibverbs|-rdmav/ }

/^desc: Trigger: Client Request: messages/ { messages += $6; ring += $8 }
/^ob=/ { object = substr($0, 4) }
/^fn=/ { caller = substr($0, 4) }
/^cob=/ { called_object = substr($0, 5) }
/^cfn=/ { called = substr($0, 5) }
/^calls=/ {
    getline
    if (called ~ /^(xp_send|ucp_am_send_nbx)$/ && called != caller) send += $2
    if (provider(called_object) && !provider(object)) verbs += $2
    called_object = ""
    next
}
/^[0-9]/ { total += $2; file = object; sub(/.*\//, "", file); own[file " " caller] += $2 }

END {
    if (!messages || !send) { print "no counts for " name > "/dev/stderr"; exit 1 }
    printf "%-24s %6.0f %8.0f %6.0f %11.0f %6.0f %7.0f%%\n", name, send / messages,
        (total - send) / messages, total / messages, verbs / messages,
        (total - verbs) / messages, 100 * ring / messages
    fflush()
    for (key in own) {
        if (profile && own[key] >= messages / 2) printf "%10.1f %s\n", own[key] / messages, key | "sort -rn"
    }
}
