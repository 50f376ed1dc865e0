/* The kernels, and the functions that finish a node for them, by the file that holds them. */
#pragma once

#include "data/expr/call.h"
#include "data/expr/compiler.h"

typedef struct expr *expr_binder(struct compiler *compiler, struct expr *model);

/* arithmetic.c */
expr_kernel kernel_integer_arithmetic, kernel_decimal_arithmetic, kernel_float_arithmetic, kernel_invert, kernel_negate;

/* comparison.c */
expr_kernel kernel_compare, kernel_compare_decimals, kernel_in_list, kernel_is_null, kernel_extreme;
expr_binder bind_in_set;

/* conversion.c */
expr_kernel kernel_to_text, kernel_recode, kernel_from_text, kernel_to_exact, kernel_to_float, kernel_to_bool,
    kernel_to_datetime, kernel_through_utc, kernel_check_range, kernel_check_length, kernel_cut_seconds,
    kernel_check_seconds, kernel_guid;

/* mathematics.c */
expr_kernel kernel_abs, kernel_round_to_whole, kernel_round, kernel_sign, kernel_sqrt, kernel_square, kernel_exp,
    kernel_ln, kernel_log, kernel_power;
expr_binder bind_same_number;

/* strings.c */
expr_kernel kernel_concatenate, kernel_len, kernel_left, kernel_right, kernel_substring, kernel_findstring,
    kernel_replace, kernel_replicate, kernel_reverse, kernel_trim, kernel_token, kernel_tokencount, kernel_codepoint,
    kernel_hex, kernel_pad;
expr_binder bind_hex, bind_pad;

/* character_map.c */
expr_kernel kernel_change_case, kernel_hiragana, kernel_katakana, kernel_halfwidth, kernel_fullwidth;

/* normalize.c */
expr_kernel kernel_normalize;
expr_binder bind_normalize;

/* json.c */
expr_kernel kernel_json_value, kernel_json_query, kernel_is_json;
expr_binder bind_json_path;

/* regex.c */
expr_kernel kernel_regex_match, kernel_regex_extract, kernel_regex_replace;
expr_binder bind_regex;

/* dates.c */
expr_kernel kernel_datepart, kernel_dateadd, kernel_datediff, kernel_datetrunc, kernel_end_of_month, kernel_from_parts;
expr_binder bind_date_part, bind_named_part, bind_datetrunc, bind_getdate, bind_getutcdate;

/* zones.c */
expr_kernel kernel_to_zone, kernel_from_zone;
expr_binder bind_zone;

/* digests.c */
expr_kernel kernel_digest, kernel_new_id;
expr_binder bind_new_id;

/* date_pattern.c */
expr_kernel kernel_format_date, kernel_parse_date;
expr_binder bind_date_pattern;

/* row_hash.c */
expr_kernel kernel_row_hash;
expr_binder bind_row_hash;

/* operators.c */
expr_binder bind_coalesce, bind_replacenull, bind_extreme;
