/* What a rewritten source file needs. It is C11 and includes nothing, so it cannot disturb feature-test macros. */
#ifndef WEFT_CALL_H
#define WEFT_CALL_H

#ifdef __cplusplus
#define WEFT_EXTERN_C extern "C"
#else
#define WEFT_EXTERN_C extern
#endif

/* The outcomes of a call to a translated stretch. */
#define WEFT_RUN_ORIGINAL 0 /* Nothing has changed: run the original loops. */
#define WEFT_DONE 1         /* Memory holds the results. */
#define WEFT_COMPARE 2      /* WEFT_VERIFY put the results aside: run the original loops, then weft_compare(). */

/* Compares memory with the results that this thread's latest call put aside, and ends the program if they differ. */
WEFT_EXTERN_C void weft_compare(void);

#endif
