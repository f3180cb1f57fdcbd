# shellcheck shell=bash
# mean_and_interval LABEL UNIT: of the numbers on standard input, with Student's 95% interval.
mean_and_interval() {
    awk -v label="$1" -v unit="$2" '{ sum += $1; squares += $1 * $1 }
        END {
            mean = sum / NR; free = NR - 1
            reach = (1.96 + 2.37 / free + 3.2 / free ^ 2) * sqrt((squares - NR * mean * mean) / free / NR)
            printf "%s: %+.1f%s (95%% interval %+.1f to %+.1f, %d rounds)\n", label, mean, unit, mean - reach, mean + reach, NR
        }'
}
