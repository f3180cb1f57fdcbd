#!/usr/bin/env bash
# In a chroot: makes the host of a site that has Slurm and mail, and has never heard of sjoule.
set -euo pipefail
echo head >/etc/hostname
printf '127.0.0.1 localhost\n127.0.1.1 head\n' >/etc/hosts
sed -i "s/^dc_other_hostnames=.*/dc_other_hostnames='head'/" /etc/exim4/update-exim4.conf.conf
useradd --create-home alice
echo 'ConstrainRAMSpace=yes' >/etc/slurm/cgroup.conf
cat >/etc/slurm/slurm.conf <<'TEXT'
ClusterName=fresh
SlurmctldHost=head
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd.pid
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
JobAcctGatherType=jobacct_gather/cgroup
PrologFlags=Contain
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
ReturnToService=2
NodeName=head Sockets=1 CoresPerSocket=2 RealMemory=2000
PartitionName=main Nodes=head Default=YES DefMemPerCPU=500
TEXT

# With no address but 127.0.0.1, Slurm's getaddrinfo calls fail.
cat >/etc/systemd/system/address.service <<'TEXT'
[Unit]
Before=slurmctld.service slurmd.service
[Service]
Type=oneshot
ExecStart=ip address add 127.0.1.1/8 dev lo
[Install]
WantedBy=multi-user.target
TEXT
cat >/etc/systemd/system/trial.service <<'TEXT'
[Unit]
After=slurmctld.service slurmd.service exim4.service
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
Environment=HOME=/root PAUSE_SECONDS=1 PATIENCE_SECONDS=180
ExecStart=bash -c 'set -o pipefail; bats --timing --print-output-on-failure /trial/fresh_host.bats 2>&1 | cat >>/trial/exchange/stdout; echo $? >/trial/exchange/status'
[Install]
WantedBy=multi-user.target
TEXT
systemctl --quiet enable address trial
