#!/usr/bin/env bats
# The portal behind a real Apache on the cluster's own loopback, set up with the lines of docs/portal.md.
load views

manual=$BATS_TEST_DIRNAME/../../docs/portal.md
site=https://127.0.0.1:8443/sjoule
export ODD_NAME='50% a+b/c?d#e&f=é "x"'

# block_with LANGUAGE TEXT: the manual's first block of code in that language that has the text.
block_with() {
    awk -v start="\`\`\`$1" -v text="$2" '$0 == start { inside = 1; block = ""; next }
        inside && $0 == "```" { inside = 0; if (index(block, text)) { printf "%s", block; found = 1; exit } }
        inside { block = block $0 "\n" }
        END { exit !found }' "$manual"
}

link_lines() { block_with apache ProxyPass; }
naming_lines() { block_with apache X-Remote-User; }
with_basic_auth() {
    sed "s|# The site's own.*|AuthType Basic\nAuthName portal\nAuthUserFile $PWD/passwords|"
}
manuals_modules() { block_with sh a2enmod | cut -d ' ' -f 2-; }

# write_apache_conf LINES MODULE...: of Debian's default modules, it loads only those that Basic authentication needs.
write_apache_conf() {
    local module
    for module in mpm_event auth_basic authn_core authn_file authz_core authz_user "${@:2}"; do
        cat "/etc/apache2/mods-available/$module.load"
    done >apache.conf
    cat >>apache.conf <<TEXT
ServerName 127.0.0.1
Listen 127.0.0.1:8443
User www-data
Group www-data
DefaultRuntimeDir $PWD
PidFile $PWD/apache.pid
ErrorLog $PWD/apache.log
<VirtualHost 127.0.0.1:8443>
SSLEngine on
SSLCertificateFile $PWD/tls.crt
SSLCertificateKeyFile $PWD/tls.key
$(sed "s/10.0.0.5/127.0.0.1/; s/THE SECRET/$(</etc/sjoule/proxy-secret)/" <<<"$1")
</VirtualHost>
TEXT
}

fetch() { status_of --cacert tls.crt "$@"; }
fetch_as() { fetch --user "$1:password" "${@:2}"; }
is_seen_as() { has reply.txt "<span class=\"who\">$1<"; }

stop_apache() {
    [[ -e apache.started ]] || return 0
    kill "$(<apache.started)"
    eventually is_gone "$(<apache.started)"
    rm apache.started
}

# start_apache LINES [MODULE...]
start_apache() {
    local modules=("${@:2}")
    (($# > 1)) || read -ra modules <<<"$(manuals_modules)"
    stop_apache
    write_apache_conf "$1" "${modules[@]}"
    # It signals its whole process group when it stops.
    setsid /usr/sbin/apache2 -f "$PWD/apache.conf" -D FOREGROUND &>>apache.log 3>&- &
    echo $! >apache.started
    eventually fetch https://127.0.0.1:8443/
}

setup_file() {
    setup
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1 \
        -addext subjectAltName=IP:127.0.0.1 -keyout tls.key -out tls.crt 2>/dev/null
    for user in alice bob stranger; do echo "$user:$(openssl passwd -apr1 password)"; done >passwords
    chmod 644 passwords
    block_with sh 'openssl rand' | bash -e
    restart_hub_with "$(block_with toml '[portal]' | sed 's/hpc.example.org/127.0.0.1:8443/; s/10.0.0.5/127.0.0.1/')"
    submit --job-name "$ODD_NAME" --wrap 'sleep 2' >odd.id
    finish "$(<odd.id)"
}

teardown() {
    [[ -n ${BATS_TEST_COMPLETED:-} ]] || tail apache.log reply.txt
    [[ ! -e stand-in.pid ]] || kill "$(<stand-in.pid)"
    rm -f stand-in.pid
    stop_apache
}

@test "a proxy that names its users shows each their own jobs, whatever headers they send" {
    start_apache "$(naming_lines | with_basic_auth)"
    job=$(<odd.id)
    [[ $(fetch "$site/jobs") == 401 ]]
    [[ $(fetch --user alice:wrong "$site/jobs") == 401 ]]
    [[ $(fetch_as alice -L "$site") == 200 ]]
    is_seen_as alice
    mentions "href=\"/sjoule/jobs/$job" <reply.txt
    [[ $(fetch_as bob "$site/jobs/$job") == 404 ]]
    [[ $(fetch_as stranger "$site/jobs") == 403 ]]
    has reply.txt 'has no login'
    for header in 'X-Remote-User: root' 'x-remote-user: root' 'X_Remote_User: root' 'X-Sjoule-Secret: guess'; do
        [[ $(fetch_as bob -H "$header" -H "$header" "$site/jobs") == 200 ]]
        is_seen_as bob
        [[ $(fetch -H "$header" "$site/jobs") == 401 ]]
    done
    # Apache removes the headers that this one names, after it has set them.
    [[ $(fetch_as bob -H 'X-Remote-User: root' -H 'Connection: X-Remote-User' "$site/cluster") == 403 ]]
}

@test "a site that forgets its lines for signing in shows nobody's jobs" {
    start_apache "$(naming_lines)"
    [[ $(fetch_as alice -H 'X-Remote-User: alice' "$site/jobs") == 500 ]]
    start_apache "$(naming_lines | grep -v Require)"
    [[ $(fetch_as alice -H 'X-Remote-User: alice' "$site/jobs") == 403 ]]
    has reply.txt 'must sign users in'
}

@test "behind a plain proxy, a client's own headers do not sign it in" {
    start_apache "$(link_lines)"
    [[ $(fetch -H 'X-Remote-User: root' "$site/jobs") == 401 ]]
    [[ $(fetch -H 'X-Remote-User: root' -H 'X-Sjoule-Secret: guess' "$site/jobs") == 401 ]]
    [[ $(fetch -L -c bob.jar "$(as bob sjoule web)") == 200 ]]
    [[ $(fetch -b bob.jar -H 'X-Remote-User: root' "$site/jobs") == 200 ]]
    is_seen_as bob
}

@test "names and paths with odd characters reach the hub unchanged" {
    start_apache "$(naming_lines | with_basic_auth)"
    [[ $(fetch_as alice --get --data-urlencode "name=$ODD_NAME" "$site/api/v1/jobs") == 200 ]]
    # shellcheck disable=SC2016 # It is jq's variable.
    holds_in reply.txt '.jobs | map(.job.name) == [$name]' --arg name "$ODD_NAME"
    [[ $(fetch_as alice "$site/jobs/99999%2B1") == 404 ]]
    mentions -F '99999+1 is unknown' <reply.txt
    [[ $(fetch_as alice "$site/projects/50%25%20a%2Bb/c%3Fd%23%C3%A9%2541") == 200 ]]
    mentions -F '50% a+b/c?d#é%41' <reply.txt
}

@test "no password reaches the hub" {
    # This server stands where the hub would, and answers with the headers that it got.
    node -e 'require("http").createServer((request, reply) => reply.end(JSON.stringify(request.headers))).listen(8444, "127.0.0.1")' 3>&- &
    echo $! >stand-in.pid
    eventually curl -sf --noproxy '*' http://127.0.0.1:8444/
    start_apache "$(naming_lines | with_basic_auth | sed s/6842/8444/)"
    [[ $(fetch_as alice "$site/jobs") == 200 ]]
    holds_in reply.txt '."x-remote-user" == "alice" and (has("authorization") | not)'
    start_apache "$(naming_lines | with_basic_auth | sed 's/6842/8444/; /unset Authorization/d')"
    [[ $(fetch_as alice "$site/jobs") == 200 ]]
    holds_in reply.txt 'has("authorization")'
}

@test "each module that the manual names is needed" {
    read -ra all <<<"$(manuals_modules)"
    for module in "${all[@]}"; do
        mapfile -t others < <(printf '%s\n' "${all[@]}" | grep -vx "$module")
        write_apache_conf "$(link_lines)" "${others[@]}"
        if /usr/sbin/apache2 -f "$PWD/apache.conf" -t; then
            start_apache "$(link_lines)" "${others[@]}"
            [[ $(fetch "$site/assets/style.css") == 500 ]]
        fi
    done
}

@test "in Chromium: both ways of signing in" {
    for way in names links; do
        if [[ $way == names ]]; then start_apache "$(naming_lines | with_basic_auth)"; else start_apache "$(link_lines)"; fi
        running=$(submit --wrap 'sleep 600')
        eventually load_has "$running" 'length == 1'
        WAY=$way SITE=$site JOB=$(<odd.id) RUNNING_JOB=$running node --test-reporter=spec "$BATS_TEST_DIRNAME/../browser/apache.js" 3>&-
        scancel "$running"
    done
}
