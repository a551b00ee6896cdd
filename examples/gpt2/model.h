/* GPT-2 on a device, with room for one sequence. All of its arithmetic is in gpt2.tk. */
#ifndef GPT2_MODEL_H
#define GPT2_MODEL_H

#include <tkc/tkc.h>

#include "checkpoint.h"

/* The text of gpt2.tk, which the build embeds. */
extern const unsigned char gpt2_source[];

typedef struct {
    int64_t vocabulary, context_length, width;
} Sizes;

Sizes model_sizes(const Checkpoint *checkpoint);

typedef struct Model Model;

/* The sequence is `length` tokens long, and starts as a copy of `tokens`. The checkpoint may be closed afterwards. */
Model *model_load(tkc_context *context, const Checkpoint *checkpoint, const int32_t *tokens, int32_t length);
void model_free(Model *model);

/* Compiles every kernel that the steps will need, and runs none. */
void model_prepare(Model *model);

/* A step reads the token at a position, and may then choose the one after it. Neither waits for the GPU. */
void model_read(Model *model, int32_t position);
void model_choose(Model *model, int32_t position);

/* These wait. The logits are those of the last choice. */
void model_copy_logits(const Model *model, float *logits);
void model_copy_tokens(const Model *model, int32_t *tokens);

#endif
