# shellcheck shell=bash
# Four codes from Debian. prepare_NAME writes an input in the working folder, and sets `call` and `finished`: the
# command, and a file with the line that it writes only if it came to its end.
# shellcheck disable=SC2034 # The caller reads them.

prepare_lammps() {
    sed -E 's/block 0 10 0 10 0 10/block 0 20 0 20 0 20/; s/^run\s.*/dump all all atom 50 dump.melt\nrun 700/' \
        /usr/share/lammps/examples/melt/in.melt >in.melt
    call='lmp -in in.melt' finished=(log.lammps '^Total wall time')
}

prepare_gromacs() {
    printf '%s\n' '#include "oplsaa.ff/forcefield.itp"' '#include "oplsaa.ff/spce.itp"' '[ system ]' Water '[ molecules ]' >topol.top
    printf '%s\n' 'integrator = md' 'dt = 0.002' 'nsteps = 1000' 'coulombtype = PME' 'tcoupl = v-rescale' 'tc-grps = System' \
        'tau-t = 0.1' 'ref-t = 300' 'gen-vel = yes' 'gen-seed = 1' 'ld-seed = 1' 'nstxout = 20' >grompp.mdp
    gmx solvate -cs spc216 -box 5 -o conf.gro -p topol.top
    # Molecules clash at the edges of a new box.
    printf '%s\n' 'integrator = steep' 'nsteps = 50' >relax.mdp
    gmx grompp -f relax.mdp -o relax.tpr
    gmx mdrun -nt 1 -deffnm relax
    gmx grompp -c relax.gro
    call='gmx_mpi -nobackup mdrun -ntomp 1 -pin off -notunepme' finished=(md.log '^Finished mdrun')
}

prepare_espresso() {
    cat >silicon.in <<'TEXT'
&control calculation = 'scf', pseudo_dir = '/usr/share/espresso/pseudo', outdir = 'out' /
&system ibrav = 1, celldm(1) = 10.2, nat = 8, ntyp = 1, ecutwfc = 40 /
&electrons conv_thr = 1d-10 /
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS crystal
Si 0.00 0.00 0.00
Si 0.00 0.50 0.50
Si 0.50 0.00 0.50
Si 0.50 0.50 0.00
Si 0.25 0.25 0.25
Si 0.25 0.75 0.75
Si 0.75 0.25 0.75
Si 0.75 0.75 0.25
K_POINTS automatic
6 6 6 1 1 1
TEXT
    call='pw.x -npool 2 -in silicon.in' finished=(program.out 'convergence has been achieved')
}

prepare_hpcc() {
    sed -E 's/^[0-9]+ +Ns/1500 Ns/; s/^[0-9]+ +Ps/1 Ps/; s/^[0-9]+ +Qs/2 Qs/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
    call=hpcc finished=(hpccoutf.txt '^Success=1')
}
