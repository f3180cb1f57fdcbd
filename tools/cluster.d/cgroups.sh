# shellcheck shell=bash
# The cluster's cgroups: one below the caller's own in each hierarchy, holding head, n1 and n2.
# STATE/cgroups lists them as "CONTROLLERS PATH", so that the janitor removes only those.
# In the virtual machine the list is empty: the one node has the true root, as a real node does.

cgroup_version() {
    if [[ $(stat -f -c %T /sys/fs/cgroup) == cgroup2fs ]]; then echo 2; else echo 1; fi
}

# Prints "CONTROLLERS FOLDER" for the caller's cgroup in each hierarchy that Slurm uses.
own_cgroups() {
    local controllers path target root
    if [[ $(cgroup_version) == 2 ]]; then
        echo "unified /sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)"
        return
    fi
    while IFS=: read -r _ controllers path; do
        [[ ,$controllers, =~ ,(cpuacct|cpuset|memory|devices|freezer), ]] || continue
        read -r target root < <(findmnt -nr -t cgroup -O "$controllers" -o TARGET,FSROOT) || return
        echo "$controllers $target${path#"${root%/}"}"
    done </proc/self/cgroup
}

make_cgroup() {
    local controllers=$1 folder=$2 file
    mkdir "$folder" || return
    [[ $controllers == *cpuset* ]] || return 0
    for file in cpuset.cpus cpuset.mems; do
        cat "$folder/../$file" >"$folder/$file" || return
    done
}

# Slurm 22.05 overlooks the last controller in the list, so pids is there to follow memory.
lend_controllers() {
    echo "+cpu +cpuset +memory +pids" >"$1/cgroup.subtree_control"
}

create_cgroups() {
    local state=$1 controllers parent top member
    while read -r controllers parent; do
        top=${parent%/}/${state##*/}
        echo "$controllers $top" >>"$state/cgroups"
        make_cgroup "$controllers" "$top" || return
        for member in head n1 n2; do
            make_cgroup "$controllers" "$top/$member" || return
        done
        if [[ $controllers == unified ]]; then
            [[ -z ${SJOULE_CLUSTER_SCOPE:-} ]] || vacate_scope "$parent"
            lend_controllers "$parent" && lend_controllers "$top" || return
            for member in n1 n2; do
                mkdir "$top/$member/system.slice" "$top/$member/daemons" || return
                lend_controllers "$top/$member" && lend_controllers "$top/$member/system.slice" || return
            done
        fi
    done < <(own_cgroups)
    [[ -s $state/cgroups ]]
}

# The scope holds only this tool's processes, and systemd removes it when they have ended.
vacate_scope() {
    local pids pid
    mkdir "$1/tool"
    mapfile -t pids <"$1/cgroup.procs"
    for pid in "${pids[@]}"; do
        echo "$pid" 2>/dev/null >"$1/tool/cgroup.procs" || true
    done
}

# Moves the calling shell into MEMBER. On v2 a node's processes live in a leaf beside Slurm's slice.
join_cgroups() {
    local state=$1 member=$2 controllers top leaf
    while read -r controllers top; do
        leaf=$top/$member
        [[ ! -d $leaf/daemons ]] || leaf=$leaf/daemons
        echo 0 >"$leaf/cgroup.procs"
    done <"$state/cgroups"
}

# Enters a new cgroup namespace rooted at the node's cgroup, and runs a command there.
exec_in_new_cgroup_namespace() {
    local state=$1 node=$2 controllers top
    shift 2
    [[ -s $state/cgroups ]] || exec unshare "$@"
    read -r controllers top <"$state/cgroups"
    if [[ $controllers == unified ]]; then
        # A namespace is rooted where its maker stands, and only an unlent cgroup can be stood in.
        echo "-cpu -cpuset -memory -pids" | tee "$top/$node"/{system.slice,.}/cgroup.subtree_control >/dev/null
        echo 0 >"$top/$node/cgroup.procs"
    else
        join_cgroups "$state" "$node"
    fi
    exec unshare --cgroup "$@"
}

# Inside that namespace: mounts each hierarchy anew, so that the node's cgroup is its root.
mount_node_cgroups() {
    local state=$1 controllers alias
    [[ -s $state/cgroups ]] || return 0
    umount --recursive --lazy /sys/fs/cgroup
    read -r controllers _ <"$state/cgroups"
    if [[ $controllers == unified ]]; then
        mount -t cgroup2 cgroup2 /sys/fs/cgroup
        echo 0 >/sys/fs/cgroup/daemons/cgroup.procs
        lend_controllers /sys/fs/cgroup
        lend_controllers /sys/fs/cgroup/system.slice
        # slurmstepd leaves a step for the root cgroup, but only the machine's true root can both lend and hold.
        mount --bind /sys/fs/cgroup/daemons/cgroup.procs /sys/fs/cgroup/cgroup.procs
        return
    fi
    mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
    while read -r controllers _; do
        mkdir "/sys/fs/cgroup/$controllers"
        mount -t cgroup -o "$controllers" cgroup "/sys/fs/cgroup/$controllers"
        for alias in ${controllers//,/ }; do
            [[ -e /sys/fs/cgroup/$alias ]] || ln -s "$controllers" "/sys/fs/cgroup/$alias"
        done
    done <"$state/cgroups"
}

# Fails while a process of the cluster is still dying.
remove_cgroups() {
    local state=$1 top file status=0
    [[ -f $state/cgroups ]] || return 0
    while read -r _ top; do
        [[ -d $top ]] || continue
        # A frozen process cannot act on SIGKILL.
        while read -r file; do echo THAWED >"$file"; done < <(find "$top" -name freezer.state)
        find "$top" -depth -type d -exec rmdir {} + || status=1
    done <"$state/cgroups"
    return "$status"
}
