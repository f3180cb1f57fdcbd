// A module for OpenIPMI's ipmi_sim, which has no DCMI of its own. start-bmc describes the files that it follows.
#include <OpenIPMI/mcserv.h>
#include <stdio.h>
#include <string.h>

enum { dcmi_group = 0xDC, get_power_reading = 0x02, measurement_active = 0x40 };
enum { invalid_command = 0xC1, node_busy = 0xC0 };

static void read_word(const char* path, char word[static 16]) {
    FILE* file = fopen(path, "re");
    if (file == NULL || fscanf(file, "%15s", word) != 1) word[0] = '\0';
    if (file != NULL) fclose(file);
}

static void put_16_bits(unsigned char* into, unsigned value) {
    into[0] = (unsigned char)value;
    into[1] = (unsigned char)(value >> 8);
}

static void answer(lmc_data_t* controller, msg_t* request, unsigned char* reply, unsigned* length, void* unused) {
    (void)controller;
    (void)unused;
    // A file that is being rewritten is empty for a moment.
    static unsigned watts;
    char word[16];
    read_word("watts", word);
    sscanf(word, "%u", &watts);

    read_word("dcmi", word);
    *length = 1;
    reply[0] = strcmp(word, "busy") == 0 ? node_busy : invalid_command;
    if (request->cmd != get_power_reading || strcmp(word, "absent") == 0 || strcmp(word, "busy") == 0) return;
    *length = 19;
    memset(reply, 0, *length);
    reply[1] = dcmi_group;
    put_16_bits(reply + 2, watts);
    // The least, the most and the mean differ from it, so that a client that takes one of them is caught.
    put_16_bits(reply + 4, 11);
    put_16_bits(reply + 6, 2222);
    put_16_bits(reply + 8, 77);
    reply[18] = strcmp(word, "inactive") == 0 ? 0 : measurement_active;
}

int ipmi_sim_module_init(sys_data_t* system, const char* options) {
    (void)system;
    (void)options;
    ipmi_emu_register_group_extension_handler(dcmi_group, answer, NULL);
    return 0;
}

int ipmi_sim_module_post_init(sys_data_t* system) {
    (void)system;
    FILE* ready = fopen("ready", "we");
    return ready == NULL || fclose(ready) != 0;
}
