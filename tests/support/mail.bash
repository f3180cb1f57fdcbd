# shellcheck shell=bash
# For the suites of sjoule-mail: stand-ins for mail(1) and logger(1), which write into the working folder.

make_mailbox() {
    mkdir stand-ins
    install -d -m 777 mailbox
    install -m 666 /dev/null syslog
    install /dev/stdin stand-ins/logger <<TEXT
#!/bin/bash
echo "\${*: -1}" >>"$PWD/syslog"
TEXT
    install /dev/stdin stand-ins/mail <<TEXT
#!/bin/bash
[[ \$# == 3 && \$1 == -s ]] && cd "$PWD/mailbox" && mkdir ".\$\$" && cd ".\$\$" || exit 1
printf '%s\n' "\$2" >subject
printf '%s\n' "\$3" >recipient
id -un >sender
env >environment
cat >body
mv "\$PWD" "../\$\$-\$RANDOM"
TEXT
}

mails_about() { grep -alE -- "$1" mailbox/*/subject; }

# receive SUBJECT_PATTERN: waits for the one such mail, and moves its files into the working folder.
receive() {
    local found
    eventually mails_about "$1"
    found=$(mails_about "$1")
    [[ -f $found ]]
    mv "${found%/*}"/* .
    cat subject body
}
