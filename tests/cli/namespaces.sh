# shellcheck shell=bash
# Hosts made of network namespaces, for tests that have sourced common.sh. All of it lives in
# namespaces of the test's own: it needs no privilege, reaches no real network and ends with the test.
PATH=$PATH:/usr/sbin:/sbin

# Call it first: it runs the test again inside, where this shell is the host 10.77.0.254.
enter_namespaces() {
    (($$ == 1)) || exec unshare --map-root-user --net --mount --pid --kill-child --mount-proc "$0"
    mount -t tmpfs tmpfs /run
    replace_file /etc/hosts <<<'127.0.0.1 localhost'
    replace_file /etc/nsswitch.conf <<<$'passwd: files\ngroup: files\nhosts: files'
    ip link set lo up
    ip link add switch type bridge
    ip address add 10.77.0.254/24 dev switch
    ip link set switch up
}

# replace_file PATH <TEXT
replace_file() {
    cat >"/run/${1##*/}"
    mount --bind "/run/${1##*/}" "$1"
}

# add_host NAME N: its eth0 is 10.77.0.N, and is joined to portN here.
add_host() {
    ip netns add "$1"
    ip link add "port$2" type veth peer name eth0 netns "$1"
    ip link set "port$2" master switch up
    ip -netns "$1" -batch - <<END
address add 10.77.0.$2/24 dev eth0
link set eth0 up
link set lo up
END
}

# Makes keys and an account for start_sshd. A test may add to /etc/ssh/ssh_config afterwards.
prepare_ssh() {
    mkdir /run/home
    replace_file /etc/passwd <<<$'root:x:0:0::/run/home:/bin/sh\nguest:x:1000:1000::/run/home:/bin/sh'
    mount -t tmpfs tmpfs /etc/ssh
    ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/host_key
    ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/user_key
    echo "* $(</etc/ssh/host_key.pub)" >/etc/ssh/ssh_known_hosts
    cat >/etc/ssh/ssh_config <<END
User guest
Port 2222
IdentityFile /etc/ssh/user_key
IdentityAgent none
KexAlgorithms curve25519-sha256
SendEnv XPORT_PLUGIN_DIR *SAN_OPTIONS
END
    cat >/etc/ssh/sshd_config <<END
HostKey /etc/ssh/host_key
AuthorizedKeysFile /etc/ssh/user_key.pub
StrictModes no
PidFile none
Port 2222
MaxStartups 10
AcceptEnv XPORT_PLUGIN_DIR *SAN_OPTIONS
END
    XPORT_PLUGIN_DIR=$PWD/${XPORT_PLUGIN_DIR//:/:$PWD/} # a login starts elsewhere
}

# start_sshd NAME N: after it, `ssh NAME` works, though NAME resolves nowhere. sshd runs as an
# ordinary user, since as root it would need more users than this namespace has.
start_sshd() {
    printf 'Host %s\n  HostName 10.77.0.%s\n' "$1" "$2" >>/etc/ssh/ssh_config
    ip netns exec "$1" unshare --map-user=1000 --map-group=1000 \
        /usr/sbin/sshd -D -E "$TEST_TMPDIR/sshd$2.log" &
    eventually grep -qs 'listening on 0.0.0.0' "$TEST_TMPDIR/sshd$2.log"
}
