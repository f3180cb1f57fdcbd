# shellcheck shell=bash
# MUNGE, MariaDB and slurmdbd, with the test accounts.

database=/run/mariadb
# Only the virtual machine has one, since making it there would take minutes.
prepared_database=/var/lib/sjoule-cluster-database
# With TLS, MariaDB 11 makes a key at each start, which can take a minute under emulation.
database_options=(--no-defaults "--datadir=$database" "--tmpdir=$database" --user=mysql
    --innodb-log-file-size=8M --innodb-use-native-aio=0 --skip-ssl)

start_munge() {
    rm -rf /etc/munge
    install -d -o munge -g munge -m 700 /etc/munge
    install -d -o munge -g munge -m 755 /run/munge
    head -c 128 /dev/urandom | install -o munge -g munge -m 400 /dev/stdin /etc/munge/munge.key
    daemon munged setpriv --reuid munge --regid munge --clear-groups munged --foreground --seed-file /run/munge/seed
}

make_database() {
    install -d -o mysql -g mysql "$database"
    mariadb-install-db "${database_options[@]}" --auth-root-authentication-method=normal --skip-test-db \
        >>"$CLUSTER_DIR/log/mariadb.log" 2>&1 || give_up "cannot make the database" mariadb
}

start_slurmdbd() {
    install -o "$(slurm_user)" -m 600 /dev/stdin /etc/slurm/slurmdbd.conf <<TEXT
DbdHost=head
SlurmUser=$(slurm_user)
LogFile=$CLUSTER_DIR/log/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
$(grep -si ^AuthType= /etc/slurm/slurm.conf)
TEXT
    daemon mariadb mariadbd "${database_options[@]}" "--socket=$database/socket" --bind-address=127.0.0.1
    await munged munge -n
    # slurmdbd would make it, but with MariaDB 11.8's client library every query fails on the connection that it retries.
    await mariadb run_sql 'CREATE DATABASE IF NOT EXISTS slurm_acct_db'
    daemon slurmdbd slurmdbd -D
    await slurmdbd listening 6819
}

run_sql() { mariadb --no-defaults --skip-ssl "--socket=$database/socket" --execute "$1"; }

add_accounts() {
    sacctmgr -i >>"$CLUSTER_DIR/log/sacctmgr.log" 2>&1 <<'TEXT' || give_up "cannot add the accounts" sacctmgr
add cluster test
add account chem,phys
add user alice account=chem
add user bob account=phys
add user sjoule account=root adminlevel=operator
exit
TEXT
}

start_accounting() {
    start_munge
    if [[ -d $prepared_database ]]; then
        ln -s "$prepared_database" "$database"
        start_slurmdbd
    else
        make_database
        start_slurmdbd
        add_accounts
    fi
}
