# shellcheck shell=bash
# The sensor records of QEMU's BMC, as in section 43 of the IPMI 2.0 specification.

bytes() { printf '%b' "${@/#/\\x}"; }

zeros() { head -c "$1" /dev/zero; }

# Sensor 1 reads power in steps of 10 W, and is not scanned until `cluster-ctl bmc` sets it.
bmc_sensor_records() {
    # QEMU makes sensors only from compact records, which cannot describe a number. Software owns this one, so
    # readers pass over it.
    bytes 00 00 51 02 21  41 00 01  07 01  00 00  0b 01 && zeros 17
    bytes c6 && printf Unused
    # The full record: header; owner and number; entity; flags; type; masks; watts; the factor; limits; name.
    bytes 01 00 51 01 3a  20 00 01  07 01  00 00  0b 01 && zeros 6
    bytes 00 06 00  00 0a && zeros 9
    bytes ff && zeros 12
    bytes cf && printf 'Pwr Consumption'
}
