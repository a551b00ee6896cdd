/* The command line. A mistake in it ends the program with status 2. */
#ifndef GPT2_OPTIONS_H
#define GPT2_OPTIONS_H

#include <tkc/tkc.h>

typedef struct {
    const char *model_path, *logits_path;
    int32_t *prompt; /* The caller frees it. */
    int32_t prompt_length, count, head_count;
    bool is_dry_run;
    tkc_context_options context;
} Options;

Options parse_options(int argc, char **argv);

#endif
