# Packs the files that rpm.sh has built and laid out in %%{root}. Run it with `make rpm`.
%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none
%global _unitdir /usr/lib/systemd/system
# RHEL 8's rpm reads this.
%global _binary_payload w6.xzdio
# The libraries in /usr/lib64/sjoule are for sjoule alone.
%global __provides_exclude_from ^/usr/lib(64)?/sjoule/
%global __requires_exclude ^lib(stdc\\+\\+|gcc_s|fmt|simdjson|cctz|protobuf-lite|hdf5|sjoule-hooks)\\.

Name:           sjoule
Version:        0.1.0
Release:        %{revision}
Summary:        Energy, carbon and waste of Slurm jobs
License:        GPL-3.0-or-later AND MIT AND Apache-2.0 AND BSD-3-Clause
Requires:       munge-libs
Recommends:     cairo dejavu-sans-fonts

%description
The command line, with jobload and jobgraph, the settings, the Lua hook and Slurm's mail program.

%package plugin
Summary:        sjoule's SPANK plugin, for any release of Slurm
Requires:       sjoule = %{version}-%{release}

%description plugin
For compute and submit hosts. Slurm uses it only once it is listed in plugstack.conf.

%package node
Summary:        sjoule's agent
Requires:       sjoule = %{version}-%{release}
Recommends:     freeipmi libbpf

%description node
For each compute node.

%package hub
Summary:        sjoule's hub
Requires:       sjoule = %{version}-%{release}
Requires(pre):  shadow-utils

%description hub
For one service host.

%install
cp -a %{root}/. %{buildroot}

%posttrans plugin
[ -e /usr/lib/sjoule/spank_sjoule.so ] || /usr/sbin/sjoule-plugin pick || :

%post node
# The kernel and systemd of RHEL 8 know no CAP_BPF.
if grep -qs '^VERSION_ID="8' /etc/os-release; then
    mkdir -p %{_unitdir}/sjouled.service.d
    printf '[Service]\nCapabilityBoundingSet=CAP_SYS_ADMIN\n' >%{_unitdir}/sjouled.service.d/el8.conf
fi

%pre hub
getent passwd sjoule >/dev/null || useradd --system --home-dir /var/lib/sjoule/hub --shell /sbin/nologin sjoule

%preun node
[ "$1" != 0 ] || systemctl --quiet disable --now sjouled.service || :
[ "$1" != 0 ] || /usr/sbin/sjouled --restore || :

%preun hub
[ "$1" != 0 ] || systemctl --quiet disable --now sjoule-hub.service || :

%posttrans node
[ ! -d /run/systemd/system ] || { systemctl daemon-reload && systemctl try-restart sjouled.service; } || :

%posttrans hub
[ ! -d /run/systemd/system ] || { systemctl daemon-reload && systemctl try-restart sjoule-hub.service; } || :

%files
/usr/bin/*
/usr/lib64/sjoule
%dir /etc/sjoule
%dir /etc/sjoule/sjoule.toml.d
%config(noreplace) /etc/sjoule/sjoule.toml
%dir /usr/share/sjoule
/usr/share/sjoule/*.lua
/usr/share/sjoule/check-meters
/usr/share/sjoule/sjoule.toml
/usr/share/bash-completion/completions/*
/usr/share/zsh/site-functions/_sjoule
/usr/share/man/man1/*
/usr/share/man/man8/sjoule-mail.8*
%doc /usr/share/doc/sjoule
%license /usr/share/licenses/sjoule

%files plugin
/usr/sbin/sjoule-plugin
/usr/lib/sjoule
%ghost %attr(644, root, root) /usr/lib/sjoule/spank_sjoule.so
/usr/share/sjoule/plugstack.conf
/usr/share/man/man8/spank_sjoule.8*
/usr/share/man/man8/sjoule-plugin.8*

%files node
/usr/sbin/sjouled
/usr/share/sjoule/saving.conf
%{_unitdir}/sjouled.service
%ghost %dir %attr(755, root, root) %{_unitdir}/sjouled.service.d
%ghost %attr(644, root, root) %{_unitdir}/sjouled.service.d/el8.conf
/usr/share/man/man8/sjouled.8*

%files hub
/usr/sbin/sjoule-hub
/usr/share/sjoule/monitoring
%{_unitdir}/sjoule-hub.service
/usr/share/man/man8/sjoule-hub*
