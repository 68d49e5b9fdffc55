#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "app/options.h"

extern const Command decode_command, encode_command, recode_command, info_command, verify_command,
    devices_command;

#endif
